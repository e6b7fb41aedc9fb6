schema: bulldog/v1
company:
  maxConcurrentRuns: 3
  budgets:
    - { amount: 100, unit: money, period: month }
    # A subscription reports no price, so runs are capped too.
    - { amount: 200, unit: runs, period: day }
goals:
  - slug: ship
    title: Ship changes that work, and that the next person can read
    level: company
    status: active
    owner: lead
projects:
  product:
    goals: [ship]
    delivery: review
