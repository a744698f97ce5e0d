#pragma once

#include <functional>
#include <optional>
#include <random>
#include <set>
#include <vector>

namespace hipkiln::cli {

// Orders the points of a grid, so that the fastest is met early. It goes by the times of the
// nearest points that have been measured, and takes a share at random to find other valleys.
class Search {
 public:
  using Point = std::vector<int>;  // For each axis, the position of a value.

  // Of a larger grid it takes a sample, and the neighbours of each point that leads.
  static constexpr std::size_t kMostPoints = 1 << 15;

  Search(std::vector<int> extents, const Point& start);

  // The next point that `accepts` takes; none is offered twice, and the start never.
  std::optional<Point> next(const std::function<bool(const Point&)>& accepts);

  void record(const Point& point, double seconds);

  // Whether so many points have brought no gain that more are unlikely to.
  [[nodiscard]] bool has_settled() const { return measured_.size() >= last_gain_ + kPatience; }

 private:
  static constexpr std::size_t kPatience = 64;

  // A mean of the logarithms of measured times, weighted by their points' nearness.
  struct Guess {
    Point point;
    double sum = 0;
    double weight = 0;
  };

  void add(const Point& point);
  void learn(Guess& guess, const Point& point, double seconds) const;

  std::vector<int> extents_;
  std::set<Point> known_;
  std::vector<Guess> untried_;  // The most promising last, if sorted.
  bool is_sorted_ = false;
  std::vector<std::pair<Point, double>> measured_;
  double least_seconds_ = 1e300;
  std::size_t last_gain_ = 0;
  std::size_t offered_ = 0;
  std::mt19937_64 random_;
};

}  // namespace hipkiln::cli
