# short worked answers, shown before a request that has examples. each teaches one habit that a
# small model lacks. they never vary, so a server can reuse its reading of them. the most useful
# comes first, since a long request crowds out the last
MapOperator:
  - request: Write the time in "sent" to "label".
    examples:
      - {input: {sent: "2021-03-07 14:05"}, output: {label: "Sun 7 Mar 2021, 2:05 PM"}}
      - {input: {sent: "Nov 2nd, 1999 9:30am"}, output: {label: "Tue 2 Nov 1999, 9:30 AM"}}
      - {input: {sent: null}, output: {label: null}}
    code: |
      # name: LabelSentTime
      from dateutil import parser

      def map(self, row):
          """Parse a date or time of any format, and write it with no leading zeros."""
          try:
              when = parser.parse(row.get("sent") or "")
          except ValueError:
              return {"label": None}
          return {"label": when.strftime("%a %-d %b %Y, %-I:%M %p")}
      # assumes: 03/04 is read as March 4
  - request: total the prices
    examples:
      - {input: {prices: "1200.5;30"}, output: {total: "EUR 1,230.50"}}
      - {input: {prices: "7"}, output: {total: "EUR 7.00"}}
    code: |
      # name: TotalPrices
      def map(self, row):
          """Split at semicolons, add up as numbers, and write EUR and two decimals."""
          prices = [float(part) for part in row["prices"].split(";")]
          return {"total": f"EUR {sum(prices):,.2f}"}
      # assumes: none
  - request: Take "colour" and "size" from "title", or null where it has none.
    examples:
      - {input: {title: "Boot [dark red / 42] sale"}, output: {colour: "dark red", size: 42}}
      - {input: {title: "Gift card"}, output: {colour: null, size: null}}
    code: |
      # name: SplitColourAndSize
      import re

      def map(self, row):
          """Take the text before the slash in square brackets, and the number after it."""
          found = re.search(r"\[(.*?)/\s*(\d+)\]", row.get("title") or "")
          if not found:
              return {"colour": None, "size": None}
          return {"colour": found.group(1).strip(), "size": int(found.group(2))}
      # assumes: only the first brackets count
  - request: shorten the name
    examples:
      - {input: {name: "ada king lovelace"}, output: {short: "A. K. Lovelace"}}
      - {input: {name: " Alan  TURING"}, output: {short: "A. Turing"}}
    code: |
      # name: ShortenName
      def map(self, row):
          """Split into words, cut all but the last to an initial, and join with spaces."""
          words = (row.get("name") or "").split()
          parts = [word[0].upper() + "." for word in words[:-1]]
          parts += [word.capitalize() for word in words[-1:]]
          return {"short": " ".join(parts)}
      # assumes: the last word is the surname
FilterOperator:
  - request: Keep parcels that weigh at most 20.
    examples:
      - {input: {weight: " 12.5"}, output: true}
      - {input: {weight: 31}, output: false}
      - {input: {weight: "n/a"}, output: false}
    code: |
      # name: KeepLightParcels
      def keep(self, row):
          """Keep a row whose weight reads as a number of at most 20."""
          try:
              weight = float(row.get("weight"))
          except (TypeError, ValueError):
              return False
          return weight <= 20
      # assumes: a parcel with no weight is dropped
  - request: Drop rooms that are closed.
    examples:
      - {input: {state: "Closed "}, output: false}
      - {input: {state: null}, output: true}
    code: |
      # name: DropClosedRooms
      def keep(self, row):
          """Keep a row unless its state, trimmed and in lower case, is closed."""
          state = str(row.get("state") or "").strip().lower()
          return state != "closed"
      # assumes: none
  - request: Keep loans that are due before March 2022.
    examples:
      - {input: {due: "Feb 3rd, 2022"}, output: true}
      - {input: {due: "soon"}, output: false}
    code: |
      # name: KeepLoansDue
      from datetime import date

      from dateutil import parser

      def keep(self, row):
          """Keep a row whose due date, in any format, is before 1 March 2022."""
          try:
              due = parser.parse(row.get("due") or "").date()
          except ValueError:
              return False
          return due < date(2022, 3, 1)
      # assumes: 03/04 is read as March 4
ExpandOperator:
  - request: Give one row for each stop of a route.
    examples:
      - input: {line: 4, route: "Elm > Oak >"}
        output: [{line: 4, stop: "Elm", order: 1}, {line: 4, stop: "Oak", order: 2}]
      - {input: {line: 5, route: null}, output: []}
    code: |
      # name: SplitRoute
      def expand(self, row):
          """Split the route at each >, skip blanks, and yield the line, the stop and its order."""
          parts = (row.get("route") or "").split(">")
          stops = [part.strip() for part in parts if part.strip()]
          for order, stop in enumerate(stops, 1):
              yield {"line": row.get("line"), "stop": stop, "order": order}
      # assumes: a blank stop gets no row
  - request: Give one row for each pet, keeping the other fields.
    examples:
      - input: {owner: "Mo", pets: [{kind: "cat"}, {}]}
        output: [{owner: "Mo", kind: "cat"}, {owner: "Mo", kind: null}]
    code: |
      # name: SplitPets
      def expand(self, row):
          """Yield the other fields with the kind of each pet."""
          others = {key: value for key, value in row.items() if key != "pets"}
          for pet in row.get("pets") or []:
              yield {**others, "kind": pet.get("kind")}
      # assumes: an owner with no pets gets no row
StreamOperator:
  - request: Keep the first row for each plate and gate, whatever the plate's case.
    examples:
      - input: [{plate: "ab1", gate: 1}, {plate: " AB1", gate: 1}, {plate: null, gate: 1}]
        output: [{plate: "ab1", gate: 1}, {plate: null, gate: 1}]
    code: |
      # name: DedupPlates
      def transform(self, rows):
          """Yield a row unchanged unless its trimmed, lower-case plate and gate were seen."""
          seen = set()
          for row in rows:
              key = (str(row.get("plate") or "").strip().lower(), row.get("gate"))
              if key not in seen:
                  seen.add(key)
                  yield row
      # assumes: rows with no plate count as one plate
  - request: Give the highest reading of each sensor, highest first.
    examples:
      - input: [{sensor: "a", reading: "2"}, {sensor: "b", reading: 7}, {sensor: "a", reading: null}]
        output: [{sensor: "b", peak: 7}, {sensor: "a", peak: 2}]
    code: |
      # name: PeakBySensor
      def transform(self, rows):
          """Group the readings that are numbers by sensor, and yield each peak, in falling order."""
          groups = {}
          for row in rows:
              try:
                  reading = float(row.get("reading"))
              except (TypeError, ValueError):
                  continue
              groups.setdefault(row.get("sensor"), []).append(reading)
          peaks = [{"sensor": sensor, "peak": max(values)} for sensor, values in groups.items()]
          yield from sorted(peaks, key=lambda peak: peak["peak"], reverse=True)
      # assumes: a sensor with no number is left out
TableOperator:
  - request: Give the litres used at each depot, most first.
    arguments:
      - 'The table vans has 1 row, such as {"plate": "AB1", "depot": "North"}'
    examples:
      - input: [{van: "AB1", litres: "2.5"}, {van: "ab1 ", litres: "4"}, {van: "ZZ9", litres: "1"}]
        output: [{depot: "North", litres: 6.5}, {depot: null, litres: 1}]
    code: |
      # name: LitresByDepot
      def query(self):
          """Join each row to its van, and add up the litres of each depot."""
          return """
              select v.depot, sum(try_cast(r.litres as double)) as litres
              from rows r left join vans v on lower(trim(r.van)) = lower(v.plate)
              group by v.depot order by litres desc, v.depot
          """
      # assumes: a van that is not listed counts under a null depot
  - request: Keep the latest reading of each sensor.
    examples:
      - input: [{sensor: "a", day: "2024-01-02"}, {sensor: "a", day: "2024-03-01"}]
        output: [{sensor: "a", day: "2024-03-01"}]
    code: |
      # name: LatestReadings
      def query(self):
          """Keep each sensor's row with the greatest day, in the rows' own order."""
          return """
              select * from rows
              qualify row_number() over (partition by sensor order by day desc, rowid) = 1
              order by rowid
          """
      # assumes: of two readings on one day, the first is kept
