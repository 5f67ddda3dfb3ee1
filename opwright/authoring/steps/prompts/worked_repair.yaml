# shown before a repair. without it a small model spends a third of its reply on the diagnosis
request: Put the size in "note" into "grams".
examples:
  - {input: {note: "net 250 g"}, output: {grams: 250}}
  - {input: {note: "1.5 kg, dry"}, output: {grams: 1500}}
failed: |
  from opwright import MapOperator


  class SizeInGrams(MapOperator):
      """Take the second word as grams."""

      def map(self, row):
          return {"grams": int(row["note"].split()[1])}
fault: "On row 2: ValueError: invalid literal for int() with base 10: 'kg,'"
reasoning: The number can be anywhere, can have decimals, and needs converting from kg.
code: |
  import re

  def map(self, row):
      """Find a number and its unit, and convert it to grams."""
      number, unit = re.search(r"([\d.]+) ?(k?g)", row["note"]).groups()
      grams = float(number) * (1000 if unit == "kg" else 1)
      return {"grams": round(grams)}
  # assumes: the first size in the note counts
