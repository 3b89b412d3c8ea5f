# Published claims, which every report judges on whatever runs it has. docs/suites.md describes the keys.
claims:
  - source: XPregel
    statement: A fix to X10's scheduler makes PageRank faster.
    published: 3.4
    needs: X10 2.3.1, whose fault it was
