# shown instead of worked_answers.yaml once those have led to a failure. these answers reason before the
# code: that takes a small model longer, and gets it out of the habit that failed
MapOperator:
  - request: days left in the month
    examples:
      - {input: {day: "Feb 27th, 2024"}, output: {left: "2 days"}}
      - {input: {day: "2023-04-30 18:00"}, output: {left: "0 days"}}
    reasoning: >-
      The first input is the 27th of a month of 29 days, and 29 - 27 = 2. The rule is the month's
      length minus the day. `calendar.monthrange` gives the length, and `dateutil` reads any layout.
    code: |
      # name: CountDaysLeft
      import calendar

      from dateutil import parser

      def map(self, row):
          """Count the days from a date to the end of its month."""
          when = parser.parse(row["day"])
          length = calendar.monthrange(when.year, when.month)[1]
          left = length - when.day
          return {"left": f"{left} days"}
      # assumes: 03/04 is read as March 4
  - request: circle area
    examples:
      - {input: {size: "<10>"}, output: {area: "78.54"}}
      - {input: {size: "<0.0>"}, output: {area: "0"}}
    reasoning: >-
      The usual formula is pi * r ** 2. With r = 10 it gives 314.16, not 78.54, but r = 5 fits, so
      the input is a diameter. The output has up to 2 decimals, with no zeros at the end.
    code: |
      # name: CircleArea
      import math
      import re

      def map(self, row):
          """Give the area of a circle from its diameter."""
          numbers = [float(text) for text in re.findall(r"-?[\d.]+", row["size"])]
          radius = numbers[0] / 2
          area = math.pi * radius**2
          text = f"{area:.2f}".rstrip("0").rstrip(".")
          return {"area": text}
      # assumes: the size is a diameter
  - request: Make "path" readable.
    examples:
      - {input: {path: "/shop/red%20hats/sale"}, output: {path: "Shop > red hats > sale"}}
      - {input: {path: "/"}, output: {path: "Home"}}
    reasoning: >-
      The first input splits at "/" into shop, red%20hats and sale. `urllib.parse.unquote` turns %20
      into a space. Only the first part gets a capital. The second input has no parts, and gives Home.
    code: |
      # name: ReadablePath
      from urllib.parse import unquote

      def map(self, row):
          """Write a path as its decoded parts, joined by >."""
          parts = [unquote(part) for part in row["path"].split("/") if part]
          if not parts:
              parts = ["Home"]
          parts[0] = parts[0].capitalize()
          return {"path": " > ".join(parts)}
      # assumes: none
