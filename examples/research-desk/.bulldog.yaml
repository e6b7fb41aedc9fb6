schema: bulldog/v1
company:
  budgets:
    - { amount: 30, unit: money, period: month }
    # A subscription reports no price, so runs are capped too.
    - { amount: 30, unit: runs, period: day }
goals:
  - slug: inform
    title: Keep the reader up to date, with nothing that is not so
    level: company
    status: active
    owner: editor
projects:
  briefings:
    goals: [inform]
