#include "cli/tune/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hipkiln::cli {

Search::Search(std::vector<int> extents, const Point& start)
    : extents_(std::move(extents)), known_{start} {
  double count = 1;
  for (const int extent : extents_) count *= extent;
  const bool samples = count > kMostPoints;
  for (std::size_t i = 0; i < (samples ? kMostPoints : static_cast<std::size_t>(count)); ++i) {
    Point point;
    std::size_t digits = i;
    for (const int extent : extents_) {
      point.push_back(static_cast<int>((samples ? random_() : digits) % extent));
      digits /= extent;
    }
    add(point);
  }
}

void Search::add(const Point& point) {
  if (!known_.insert(point).second) return;
  Guess& guess = untried_.emplace_back(Guess{point});
  for (const auto& [other, seconds] : measured_) learn(guess, other, seconds);
}

// Values are mostly listed by size, so their neighbours in the list are the most alike.
void Search::learn(Guess& guess, const Point& point, double seconds) const {
  double distance = 0;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    const int steps = std::abs(point[axis] - guess.point[axis]);
    if (steps > 0) distance += 1 + 2.0 * steps / extents_[axis];
  }
  const double weight = std::pow(distance, -6);
  guess.sum += weight * std::log(seconds);
  guess.weight += weight;
}

std::optional<Search::Point> Search::next(const std::function<bool(const Point&)>& accepts) {
  constexpr std::size_t kFirstAtRandom = 8;
  constexpr std::size_t kOneAtRandomIn = 4;
  if (!std::exchange(is_sorted_, true)) {
    std::ranges::sort(untried_, std::greater(), [](const Guess& guess) {
      return guess.weight > 0 ? guess.sum / guess.weight : 0;
    });
  }
  const bool is_random = offered_ < kFirstAtRandom || offered_ % kOneAtRandomIn == 0;
  ++offered_;
  while (!untried_.empty()) {
    const auto chosen = untried_.end() - 1 -
                        static_cast<std::ptrdiff_t>(is_random ? random_() % untried_.size() : 0);
    Point point = std::move(chosen->point);
    untried_.erase(chosen);
    if (accepts(point)) return point;
  }
  return std::nullopt;
}

void Search::record(const Point& point, double seconds) {
  constexpr double kLeastGain = 1.01;
  for (Guess& guess : untried_) learn(guess, point, seconds);
  measured_.emplace_back(point, seconds);
  is_sorted_ = false;
  if (seconds * kLeastGain >= least_seconds_) return;
  least_seconds_ = seconds;
  last_gain_ = measured_.size();
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    Point neighbour = point;
    for (neighbour[axis] = 0; neighbour[axis] < extents_[axis]; ++neighbour[axis]) add(neighbour);
  }
}

}  // namespace hipkiln::cli
