#include "reference/index_orders.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

namespace hipkiln::reference {
namespace {

__extension__ using Product = __int128;

class Draw {
 public:
  Draw(std::int64_t extent, std::int64_t count, std::uint64_t seed)
      : extent_(extent), count_(count), random_(seed) {}

  std::int64_t uniform(std::int64_t /*position*/) { return below(extent_); }
  std::int64_t same(std::int64_t /*position*/) { return extent_ / 2; }
  std::int64_t cyclic(std::int64_t position) { return position % extent_; }
  std::int64_t unique(std::int64_t position) { return shuffled(position % extent_); }
  std::int64_t runs(std::int64_t position) {
    return static_cast<std::int64_t>(Product{position} * extent_ / count_);
  }
  std::int64_t banded(std::int64_t position) { return (runs(position) + below(kBand)) % extent_; }

  std::int64_t zipf(std::int64_t /*position*/) { return of_rank(std::pow(end(), fraction())); }
  std::int64_t skewed(std::int64_t /*position*/) {
    constexpr double kPower = 1 - 0.65;
    return of_rank(std::pow(1 + fraction() * (std::pow(end(), kPower) - 1), 1 / kPower));
  }

 private:
  static constexpr std::int64_t kBand = 256;

  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(random_() % end); }
  double fraction() { return std::uniform_real_distribution<double>()(random_); }
  [[nodiscard]] double end() const { return static_cast<double>(extent_) + 1; }

  std::int64_t of_rank(double rank) {
    return shuffled(std::clamp<std::int64_t>(static_cast<std::int64_t>(rank), 1, extent_) - 1);
  }

  // A step of about the golden ratio spreads neighbours far apart, and needs no table.
  std::int64_t shuffled(std::int64_t value) {
    if (step_ == 0) {
      step_ = std::llround(end() * 0.618);
      while (std::gcd(step_, extent_) != 1) ++step_;
    }
    return static_cast<std::int64_t>(Product{value} * step_ % extent_);
  }

  std::int64_t extent_;
  std::int64_t count_;
  std::int64_t step_ = 0;
  std::mt19937_64 random_;
};

struct Order {
  std::string_view name;
  std::int64_t (Draw::*at)(std::int64_t position);
};

constexpr std::array kOrders{
    Order{"uniform", &Draw::uniform}, Order{"sorted", &Draw::uniform},
    Order{"zipf", &Draw::zipf},       Order{"skewed", &Draw::skewed},
    Order{"same", &Draw::same},       Order{"unique", &Draw::unique},
    Order{"cyclic", &Draw::cyclic},   Order{"runs", &Draw::runs},
    Order{"banded", &Draw::banded},   Order{"near", &Draw::banded},
};

}  // namespace

std::vector<std::string_view> index_orders() {
  std::vector<std::string_view> names(kOrders.size());
  std::ranges::transform(kOrders, names.begin(), &Order::name);
  return names;
}

std::vector<std::int64_t> draw_in_order(std::string_view order, std::int64_t extent,
                                        std::int64_t count, std::uint64_t seed) {
  const auto at = std::ranges::find(kOrders, order, &Order::name)->at;
  Draw draw(extent, count, seed);
  std::vector<std::int64_t> numbers(count);
  for (std::int64_t i = 0; i < count; ++i) numbers[i] = (draw.*at)(i);
  if (order == "sorted") std::ranges::sort(numbers);
  return numbers;
}

}  // namespace hipkiln::reference
