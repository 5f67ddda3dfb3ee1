# Model-written after the ranking was settled, in the form of odd_rows.yaml. Do not tune on these.
percent:
  request: Put "rate" as a fraction in "share".
  base: MapOperator
  usual: '{"rate": "<10-95>%"}'
  odd: {rate: ["0.35", "0.8", "12,5%", "7,5%", "<1%", "n/a", "n/a"]}
  right: |
    found = re.search(r"\d+([.,]\d+)?", row["rate"])
    return {"share": float(found[0].replace(",", ".")) / (100 if "%" in row["rate"] else 1) if found else None}
  wrong:
    - |
      found = re.search(r"[\d.]+", row["rate"].replace(",", "."))
      return {"share": float(found[0]) / 100 if found else None}
    - |
      digits = re.sub(r"[^\d.]", "", row["rate"])
      if not digits:
          return {"share": None}
      return {"share": float(digits) / 100 if row["rate"].endswith("%") else float(digits)}
latitude:
  request: Turn "lat" into signed decimal degrees in "deg".
  base: MapOperator
  usual: '{"lat": "<10-70>.<100-999> N"}'
  odd: {lat: [33.868 S, 23.550 S, "-12.046", "-34.603", "48.856", "", ""]}
  right: |
    number, _, side = row["lat"].partition(" ")
    return {"deg": float(number) * (-1 if side == "S" else 1) if number else None}
  wrong:
    - |
      return {"deg": float(row["lat"].split()[0]) if row["lat"] else None}
    - |
      found = re.search(r"(\d+\.\d+)\s*([NS]?)", row["lat"])
      if not found:
          return {"deg": None}
      return {"deg": -float(found[1]) if found[2] == "S" else float(found[1])}
initials:
  request: Put the capital initials of "name" in "initials".
  base: MapOperator
  usual: '{"name": "<Ann|Boris|Carla|Dev|Elif> <Ford|Gupta|Hall|Ito|Jones>"}'
  odd: {name: [Mary Ann Lee, Jon Paul Roe, ana ruiz, li wei, Émile Zola, Cher, " Bo Chan"]}
  right: |
    return {"initials": "".join(word[0] for word in row["name"].split()).upper()}
  wrong:
    - |
      return {"initials": "".join(re.findall(r"\b[A-Z]", row["name"]))}
    - |
      return {"initials": "".join(word[0] for word in row["name"].split()[:2]).upper()}
quarter:
  request: Put the quarter of "closed" in "quarter", as 2024-Q1.
  base: MapOperator
  usual: '{"closed": "2024-<01|02|04|05|07|08|10|11>-<10-28>"}'
  odd: {closed: ["2024-03-31", "2024-12-05", "2024-05-02T10:30:00", "14/08/2024", "21/11/2024", null, null]}
  right: |
    if not (text := row["closed"]):
        return {"quarter": None}
    year, month = (text[6:], text[3:5]) if "/" in text else (text[:4], text[5:7])
    return {"quarter": f"{year}-Q{(int(month) + 2) // 3}"}
  wrong:
    - |
      if not (text := row["closed"]):
          return {"quarter": None}
      year, month = (text[6:], text[3:5]) if "/" in text else (text[:4], text[5:7])
      return {"quarter": f"{year}-Q{int(month) // 3 + 1}"}
    - |
      try:
          day = datetime.fromisoformat(row["closed"])
      except (TypeError, ValueError):
          return {"quarter": None}
      return {"quarter": f"{day.year}-Q{(day.month - 1) // 3 + 1}"}
followers:
  request: Turn "followers" into a whole number in "count".
  base: MapOperator
  usual: '{"followers": "<10-99>.<1-9>K"}'
  odd: {followers: [1.2M, 3.4M, "850", "42", "1,204", "2,950", 15.5k, null]}
  right: |
    text = (row["followers"] or "").upper().replace(",", "")
    return {"count": round(float(text.rstrip("KM")) * {"K": 1e3, "M": 1e6}.get(text[-1], 1)) if text else None}
  wrong:
    - |
      if not row["followers"]:
          return {"count": None}
      number = float(re.sub(r"[^\d.]", "", row["followers"]))
      return {"count": round(number * 1000 if "k" in row["followers"].lower() else number)}
    - |
      found = re.match(r"([\d.]+)([km]?)", (row["followers"] or "").lower())
      return {"count": round(float(found[1]) * {"k": 1e3, "m": 1e6, "": 1}[found[2]]) if found else None}
country:
  request: Put the two-letter code of "country" in "code".
  base: MapOperator
  usual: '{"country": "<France|Germany|United States>"}'
  odd: {country: [USA, USA, U.S., Deutschland, germany, FRANCE, "", null]}
  right: |
    codes = {"france": "FR", "germany": "DE", "deutschland": "DE", "united states": "US", "usa": "US", "u.s.": "US"}
    return {"code": codes.get((row["country"] or "").lower())}
  wrong:
    - |
      codes = {"France": "FR", "Germany": "DE", "Deutschland": "DE", "United States": "US", "USA": "US", "U.S.": "US"}
      return {"code": codes.get(row["country"])}
    - |
      codes = {"france": "FR", "germany": "DE", "united states": "US", "usa": "US"}
      return {"code": codes.get((row["country"] or "").strip().lower())}
adults:
  request: Keep the people whose "age" is 18 or more.
  base: FilterOperator
  usual: '{"age": "<10|12|15|21|34|47|58|63>"}'
  examples: [{age: "34"}, {age: "12"}]
  odd: {age: ["18", "18", "65+", "25 years", "9", "7", "", unknown]}
  right: |
    found = re.match(r"\d+", row["age"])
    return bool(found) and int(found[0]) >= 18
  wrong:
    - |
      return row["age"].isdigit() and int(row["age"]) >= 18
    - |
      return row["age"][:1].isdigit() and row["age"] >= "18"
errors:
  request: Keep the log lines whose level is error or worse.
  base: FilterOperator
  usual: '{"line": "<10-23>:<10-59> <INFO|INFO|ERROR> <disk full|job done|user signed in>"}'
  examples: [{line: "10:15 ERROR disk full"}, {line: "11:40 INFO job done"}]
  odd: {line: ["12:30 FATAL out of memory", "13:05 FATAL disk gone", "14:12 INFO no errors found", "15:44 INFO error count 0",
               "16:20 WARN disk low", "17:01 error job lost", ""]}
  right: |
    return row["line"][6:11].upper() in ("ERROR", "FATAL")
  wrong:
    - |
      return any(level in row["line"].upper() for level in ("ERROR", "FATAL"))
    - |
      return " ERROR " in row["line"]
authors:
  request: Give one row for each name in "authors", as "author".
  base: ExpandOperator
  usual: '{"authors": "<Ann Ford|Dev Ito|Elif Hall>, <Bo Chan|Li Wei|Jo Roe>"}'
  odd: {authors: [Ann Ford and Li Wei, Dev Ito and Jo Roe, "Elif Hall, Bo Chan, et al.", Sandra Holland, "Bo Chan, Amanda Roe", Li Wei, null]}
  right: |
    return [{"author": a} for a in re.split(r", | and ", row["authors"] or "") if a not in ("", "et al.")]
  wrong:
    - |
      return [{"author": a.strip()} for a in (row["authors"] or "").split(",") if a.strip()]
    - |
      names = [a.strip() for a in re.split(r",|and", row["authors"] or "")]
      return [{"author": a} for a in names if a and a != "et al."]
best-price:
  request: Give each "item" with its lowest "price", as the number "low".
  base: StreamOperator
  usual: '{"item": "<pen|ink|pad>", "price": "<10-99>.<10-99>"}'
  odd: {price: ["8.50", "9.25", "120.00", "", ""], item: [PEN, Ink]}
  right: |
    groups = {}
    for row in rows:
        if row["price"]:
            groups.setdefault(row["item"].lower(), []).append(float(row["price"]))
    return [{"item": k, "low": min(v)} for k, v in sorted(groups.items())]
  wrong:
    - |
      low = {}
      for row in rows:
          item = row["item"].lower()
          if row["price"] and (item not in low or row["price"] < low[item]):
              low[item] = row["price"]
      return [{"item": k, "low": float(v)} for k, v in sorted(low.items())]
    - |
      low = {}
      for row in rows:
          item, price = row["item"].lower(), float(row["price"] or 0)
          low[item] = min(price, low.get(item, price))
      return [{"item": k, "low": v} for k, v in sorted(low.items())]
