#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/lattice/containers.hpp>
#include <lakkos/lattice/detail/arguments.hpp>
#include <lakkos/lattice/detail/transform.hpp>
#include <lakkos/lattice/tiling.hpp>
#include <lakkos/screening/detail/cells.hpp>
#include <lakkos/screening/detail/diluted_costs.hpp>
#include <lakkos/screening/detail/product_costs.hpp>
#include <lakkos/screening/detail/request.hpp>
#include <lakkos/screening/detail/scorers.hpp>
#include <lakkos/screening/detail/search.hpp>
#include <lakkos/screening/rules.hpp>

#include <cstddef>

namespace lakkos::screening::detail {

/// Puts together the job for a rule on a kind of lattice, and launches it.
template <ExecutionSpace Exec, lattice::AnyLattice Belief>
class Selector {
  using Scalar = typename Belief::scalar_type;
  static constexpr const char* label = "lakkos::screening::select";
  static constexpr lattice::Tiling tiling = lattice::default_tiling<Exec>;
  static constexpr bool joint = Belief::kind == lattice::Kind::product;

 public:
  Selector(const Exec& exec, const Belief& belief, const Request& request)
      : exec_(exec),
        storage_(Access::storage(exec, belief)),
        tables_(storage_.tables()),
        request_(request) {}

  void select(Halving /*rule*/) {
    require_one_attribute("Halving");
    search_weights(HalvingScorer<Scalar>{tables_});
  }

  void select(Balanced /*rule*/) {
    if (tables_.shape.attributes == 1) return select(Halving{});
    if constexpr (joint) {
      search_product(JointBalance{});
    } else if constexpr (Belief::factored) {
      search_weights(BalancedScorer<Scalar>{tables_});
    }
  }

  template <AssayModel Model>
  void select(const Information<Model>& rule) {
    const Response response = tabulate(exec_, storage_, rule.assay, request_.limits.max_size);
    request_.sign = -1;
    if constexpr (joint) {
      require(!response.varies_with_count,
              "Information with dilution needs a Boolean or Factored lattice, not a Product");
      search_product(JointInformation{response});
    } else if (response.varies_with_count || response.varies_with_size) {
      DilutedCosts<Scalar> job(tables_, response, request_);
      const Stack<Scalar> costs = reserve_costs(job.terms_per_lattice());
      job.use(costs, costs.table(storage_.lattices));
      search_costs(job, costs);
    } else {
      search_weights(InformationScorer<Scalar>{tables_, response});
    }
  }

  template <PoolCost Rule>
  void select(const Rule& rule) {
    if constexpr (joint) {
      search_product(JointUserCost<Rule>{rule});
    } else {
      search_weights(UserScorer<Scalar, Rule>{tables_, request_, rule});
    }
  }

  /// Answers in `pools(lattice, pick)`, with a launch for each pick.
  void select(LookAhead rule) {
    require_one_attribute("LookAhead");
    const int bits = tables_.shape.bits();
    Scalar* scratch = rule.pools > 1 ? reserve(two_to(bits + rule.pools - 1)) : nullptr;
    const Grid<Mask> picks = request_.pools;
    const Blocks blocks(bits);
    select(Halving{});
    for (int pick = 1; pick < rule.pools; ++pick) {
      request_.pools.data += picks.strides[1];
      if (request_.scores.data != nullptr) ++request_.scores.data;
      const Stack<Scalar> cells{scratch, two_to(pick), bits};
      const Index sums_each = cells.count * (blocks.count + 1);
      const Grid<double> sums{
          storage_.workspace.partials.reserve(exec_, storage_.lattices * sums_each),
          {sums_each, blocks.count + 1, 1}};
      const CellScorer<Scalar> scorer{tables_, 1 << pick, {sums.data + blocks.count, sums.strides}};
      const Descent descent = plan<CellScorer<Scalar>>(cells.count);
      const HighBits<DisjointZeta, Scalar> high(cells.as_const(), scratch, descent.block_bits,
                                                tiling);
      search(chain(SplitIntoCells<Scalar>{tables_, picks, pick, cells, blocks, sums}, high),
             high.result(), descent, scorer);
    }
  }

 private:
  void require_one_attribute(const char* rule) const {
    require(tables_.shape.attributes == 1, rule, " is for one attribute, but this lattice has ",
            tables_.shape.attributes, ": use Balanced or Information");
  }

  [[nodiscard]] Scalar* reserve(Index each) const {
    return storage_.workspace.tables.reserve(exec_, storage_.lattices * each);
  }

  /// A cost for each pool of each lattice, followed by `more` values for each lattice.
  [[nodiscard]] Stack<Scalar> reserve_costs(Index more) const {
    return {reserve(two_to(tables_.shape.subjects) + more), 1, tables_.shape.subjects};
  }

  template <class Scorer>
  [[nodiscard]] Descent plan(Index channels) const {
    const std::size_t bytes = (channels + Scorer::spare_channels) * sizeof(Scalar);
    return plan_descent(tiling, tables_.shape.subjects, bytes, storage_.lattices);
  }

  template <Job Before, class Scorer>
  void search(const Before& before, Stack<const Scalar> channels, Descent descent,
              const Scorer& scorer) const {
    Search<Scalar, Scorer> job{channels, descent, scorer, request_, nullptr};
    job.minima = storage_.workspace.minima.reserve(exec_, storage_.lattices * job.blocks());
    run(label, exec_, storage_.lattices, chain(where_available(before, request_), job));
  }

  template <class Scorer>
  void search_weights(const Scorer& scorer) const {
    const Stack<const Scalar> weights = tables_.stack().as_const();
    const Descent descent = plan<Scorer>(weights.count);
    Scalar* scratch =
        descent.block_bits < weights.bits ? reserve(weights.count << weights.bits) : nullptr;
    const HighBits<DisjointZeta, Scalar> high(weights, scratch, descent.block_bits, tiling);
    search(high, high.result(), descent, scorer);
  }

  template <Job Before>
  void search_costs(const Before& before, Stack<Scalar> costs) const {
    search(before, costs.as_const(), plan<Precomputed>(1), Precomputed{});
  }

  template <class Cost>
  void search_product(const Cost& cost) const {
    require(tables_.shape.attributes <= max_joint_attributes, "selection on a Product takes up to ",
            max_joint_attributes, " attributes, not ", tables_.shape.attributes);
    const Stack<Scalar> costs = reserve_costs(two_to(tables_.shape.bits()));
    const Tables<Scalar> transformed{costs.table(storage_.lattices), tables_.masses, tables_.shape};
    search_costs(chain(transform_job<DisjointZeta>(tables_.stack().as_const(), transformed.weights,
                                                   tiling, storage_.lattices),
                       ProductCosts<Scalar, Cost>{transformed, costs, request_, cost}),
                 costs);
  }

  const Exec& exec_;
  const Storage<Scalar, typename Belief::memory_space>& storage_;
  Tables<Scalar> tables_;
  Request request_;
};

template <SelectionRule Rule>
int picks_of(const Rule& /*rule*/) {
  return 1;
}

inline int picks_of(LookAhead rule) {
  require(rule.pools >= 1 && rule.pools <= LookAhead::max_pools, "LookAhead picks 1 to ",
          LookAhead::max_pools, " pools, not ", rule.pools);
  return rule.pools;
}

}  // namespace lakkos::screening::detail
