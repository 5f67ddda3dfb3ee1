# Model-written tasks, which the ranking was tuned on.
# A task has 60 rows: the `odd` ones, and the rest made from `usual`, in which <1-9> is a number in
# that range and <a|b> is one of those. Its examples are the first usual rows, or else `examples`.
# `right` and `wrong` are method bodies, as in wrong_operators.yaml.
duration:
  request: Put "duration" as whole minutes in "minutes".
  base: MapOperator
  usual: '{"duration": "<1-9>h <10-59>m"}'
  odd: {duration: [45m, 20m, 2h, 3h, 1.5h, 2.5h, "1:30", null]}
  right: |
    text = row["duration"] or ""
    if ":" in text:
        return {"minutes": int(text[0]) * 60 + int(text[2:])}
    parts = re.findall(r"([\d.]+)([hm])", text)
    return {"minutes": int(sum(float(n) * (60 if u == "h" else 1) for n, u in parts)) if parts else None}
  wrong:
    - |
      if not row["duration"]:
          return {"minutes": None}
      h, m = (re.search(rf"(\d+){unit}", row["duration"]) for unit in "hm")
      return {"minutes": (int(h[1]) * 60 if h else 0) + (int(m[1]) if m else 0)}
    - |
      numbers = [float(n) for n in re.findall(r"[\d.]+", row["duration"] or "")]
      return {"minutes": int(numbers[0] * 60 + sum(numbers[1:])) if numbers else None}
file-size:
  request: Turn "size" into bytes, in "bytes". A KB is 1000 bytes.
  base: MapOperator
  usual: '{"size": "<10-900> <KB|MB>"}'
  odd: {size: [2 GB, 1 GB, 512 B, 1.5 MB, 2.25 MB, 300 kb, 40 mb, ""]}
  right: |
    n, _, unit = row["size"].upper().partition(" ")
    return {"bytes": int(float(n) * {"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9}[unit]) if n else None}
  wrong:
    - |
      n, _, unit = row["size"].partition(" ")
      return {"bytes": int(float(n) * {"KB": 1e3, "MB": 1e6, "GB": 1e9}.get(unit, 1)) if n else None}
    - |
      found = re.search(r"(\d+) ([KMG]?)B", row["size"].upper())
      return {"bytes": int(found[1]) * 1000 ** " KMG".index(found[2] or " ") if found else None}
host:
  request: Put the site of "url" in "site", without www.
  base: MapOperator
  usual: '{"url": "https://<www.|><alder|birch|cedar|maple>.<com|org>/<news|shop|help>"}'
  odd: {url: ["https://alder.com:8080/a", "https://birch.org:444/b", "cedar.com/shop", "HTTPS://WWW.MAPLE.COM/news",
              "https://wwwatch.org/help", "https://alder.com?q=1", "https://birch.org?ref=x", null]}
  right: |
    found = re.match(r"(?:https?://)?(?:www\.)?([^/:?]+)", (row["url"] or "").lower())
    return {"site": found[1] if found else None}
  wrong:
    - |
      if not row["url"]:
          return {"site": None}
      return {"site": row["url"].lower().split("//")[-1].split("/")[0].split(":")[0].removeprefix("www.")}
    - |
      found = re.match(r"(?:https?://)?([^/:?]+)", (row["url"] or "").lower())
      return {"site": found[1].lstrip("w.") if found else None}
age:
  request: Add "age", in whole years on 2025-03-01, from "born".
  base: MapOperator
  usual: '{"born": "19<50-99>-<10-12>-<10-28>"}'
  odd: {born: ["1980-03-01", "1992-03-01", "1975-01-15", "1988-02-20", "1900-01-01", "", null]}
  right: |
    if not row["born"] or row["born"] == "1900-01-01":
        return {"age": None}
    return {"age": 2025 - int(row["born"][:4]) - (row["born"][5:] > "03-01")}
  wrong:
    - |
      if not row["born"] or row["born"].startswith("1900"):
          return {"age": None}
      born = date.fromisoformat(row["born"])
      return {"age": 2025 - born.year - (1 if (born.month, born.day) >= (3, 1) else 0)}
    - |
      if not row["born"]:
          return {"age": None}
      born = date.fromisoformat(row["born"])
      return {"age": 2025 - born.year - ((born.month, born.day) > (3, 1))}
clock:
  request: Write "time" in 24-hour form, as HH:MM.
  base: MapOperator
  usual: '{"time": "<1-9>:<10-59> <AM|PM>"}'
  odd: {time: ["12:15 AM", "12:40 PM", "12:05 PM", "3:20 pm", "7:45pm", "5 PM", "18:30", "19:10"]}
  right: |
    h, m, half = re.match(r"(\d+):?(\d*) ?(\w*)", row["time"].upper()).groups()
    return {"time": f"{int(h) % 12 + 12 * (half == 'PM') if half else int(h):02}:{m or '00'}"}
  wrong:
    - |
      h, m, half = re.match(r"(\d+):?(\d*) ?(\w*)", row["time"].upper()).groups()
      return {"time": f"{int(h) + 12 if half == 'PM' else int(h):02}:{m or '00'}"}
    - |
      h, m = re.match(r"(\d+):?(\d*)", row["time"]).groups()
      hour = int(h)
      if row["time"].endswith("PM") and hour != 12:
          hour += 12
      elif row["time"].endswith("AM") and hour == 12:
          hour = 0
      return {"time": f"{hour:02}:{m or '00'}"}
height:
  request: Convert "height" to whole centimetres in "cm".
  base: MapOperator
  usual: '{"height": "<5-6> ft <1-9> in"}'
  odd: {height: [6 ft, 5 ft, 178 cm, 165 cm, 5 ft 7.5 in, 70 in, unknown]}
  right: |
    parts = re.findall(r"([\d.]+) (\w+)", row["height"])
    return {"cm": round(sum(float(n) * {"ft": 30.48, "in": 2.54, "cm": 1}[u] for n, u in parts)) or None}
  wrong:
    - |
      numbers = [float(n) for n in re.findall(r"[\d.]+", row["height"])]
      if "cm" in row["height"]:
          return {"cm": round(numbers[0])}
      return {"cm": round(numbers[0] * 30.48 + sum(numbers[1:]) * 2.54) if numbers else None}
    - |
      feet, inches = (re.search(rf"([\d.]+) {unit}", row["height"]) for unit in ("ft", "in"))
      if not feet and not inches:
          return {"cm": None}
      return {"cm": round((float(feet[1]) if feet else 0) * 30.48 + (float(inches[1]) if inches else 0) * 2.54)}
state:
  request: Put the two-letter state of "address" in "state".
  base: MapOperator
  usual: '{"address": "<10-999> <Oak|Elm|Main|Lake> St, <Salem|Dover|Austin>, <OR|DE|TX> <10000-99999>"}'
  odd: {address: ["5 Oak St, Apt 4, Salem, OR 97301", "18 Elm St, Unit 2, Dover, DE 19901", "77 NW Lake St, Salem, OR 97301",
                  "9 SE Main St, Austin, TX 73301", "31 Elm St, Dover, de 19901", "40 Oak St, Austin, TX", ""]}
  right: |
    return {"state": row["address"].split(", ")[-1][:2].upper() or None}
  wrong:
    - |
      parts = row["address"].split(", ")
      return {"state": parts[2][:2].upper() if len(parts) > 2 else None}
    - |
      found = re.search(r"\b[A-Z]{2}\b", row["address"])
      return {"state": found[0] if found else None}
grade:
  request: 'Add "grade" from "score": A from 90, B from 80, C from 70, otherwise F.'
  base: MapOperator
  usual: '{"score": <7-9><1-9>}'
  odd: {score: [90, 80, 89.5, 79.5, "85", 0, 45, null]}
  right: |
    if row["score"] is None:
        return {"grade": None}
    return {"grade": next((g for g, low in zip("ABC", (90, 80, 70)) if float(row["score"]) >= low), "F")}
  wrong:
    - |
      if row["score"] is None:
          return {"grade": None}
      score = float(row["score"])
      if score >= 90:
          return {"grade": "A"}
      if 80 <= score <= 89:
          return {"grade": "B"}
      return {"grade": "C" if 70 <= score <= 79 else "F"}
    - |
      if not row["score"]:
          return {"grade": None}
      score = float(row["score"])
      return {"grade": "A" if score >= 90 else "B" if score >= 80 else "C" if score >= 70 else "F"}
extension:
  request: Put the lower-case extension of "path" in "ext".
  base: MapOperator
  usual: '{"path": "<docs|img|src>/<report|photo|notes|plan>.<pdf|png|txt>"}'
  odd: {path: [docs/README, src/Makefile, v1.2/notes, img/photo.JPG, img/scan.PNG, docs/plan.v2.pdf, src/.env]}
  right: |
    stem, _, ext = row["path"].split("/")[-1].rpartition(".")
    return {"ext": ext.lower() if stem else None}
  wrong:
    - |
      return {"ext": row["path"].rsplit(".", 1)[1].lower() if "." in row["path"] else None}
    - |
      parts = row["path"].split("/")[-1].lstrip(".").split(".")
      return {"ext": parts[1].lower() if len(parts) > 1 else None}
last-answer:
  request: Put the assistant's last reply in "messages" in "reply".
  base: MapOperator
  usual: '{"messages": [{"role": "user", "content": "<Why|How> is <it|the sky|my code> <blue|slow>?"},
           {"role": "assistant", "content": "<Because of light.|It depends, really.|Try again later.>"}]}'
  odd:
    messages:
      - [{role: user, content: Hi}, {role: assistant, content: Hello.}, {role: user, content: Thanks}]
      - [{role: user, content: "Is it on?"}, {role: assistant, content: It is.}, {role: user, content: Good}]
      - [{role: system, content: Be brief.}, {role: user, content: "Why?"}, {role: assistant, content: Light.}]
      - [{role: user, content: Hi}, {role: assistant, content: Hello.}, {role: user, content: "And?"}, {role: assistant, content: Bye.}]
      - [{role: user, content: "One?"}, {role: assistant, content: One.}, {role: user, content: "Two?"}, {role: assistant, content: Two.}]
      - []
  right: |
    return {"reply": next((m["content"] for m in row["messages"][::-1] if m["role"] == "assistant"), None)}
  wrong:
    - |
      return {"reply": row["messages"][-1]["content"] if row["messages"] else None}
    - |
      for message in row["messages"]:
          if message["role"] == "assistant":
              return {"reply": message["content"]}
      return {"reply": None}
unit-price:
  request: Add "each", which is "cost" over "qty", to two places.
  base: MapOperator
  usual: '{"cost": "<10-400>.<10-99>", "qty": "<1-9>"}'
  odd: {qty: ["0", "", "2.5", "0.5", "-2", "-1"], cost: ["1,250.00", "2,100.50"]}
  right: |
    qty = float(row["qty"] or 0)
    return {"each": round(float(row["cost"].replace(",", "")) / qty, 2) if qty else None}
  wrong:
    - |
      return {"each": round(float(row["cost"].replace(",", "")) / (float(row["qty"] or 0) or 1), 2)}
    - |
      try:
          return {"each": round(float(row["cost"].replace(",", "")) / int(row["qty"]), 2)}
      except (ValueError, ZeroDivisionError):
          return {"each": None}
in-stock:
  request: Keep the products that are in stock.
  base: FilterOperator
  usual: '{"status": "<In stock|In stock|Sold out>"}'
  examples: [{status: In stock}, {status: Sold out}]
  odd: {status: [in stock, IN STOCK, Not in stock, Not in stock, Low stock, "In stock ", "", null]}
  right: |
    return (row["status"] or "").strip().lower() in ("in stock", "low stock")
  wrong:
    - |
      return "in stock" in (row["status"] or "").lower()
    - |
      return (row["status"] or "").strip() in ("In stock", "Low stock")
version:
  request: Keep the devices whose "version" is 2.4 or later.
  base: FilterOperator
  usual: '{"version": "<1|3|4>.<0-9>.<0-9>"}'
  examples: [{version: 3.1.0}, {version: 1.9.2}]
  odd: {version: [2.10.1, 2.11.0, 10.0.1, v3.2.0, v1.1.0, "2.4", 2.4.0, 2.3.9]}
  right: |
    return tuple(map(int, row["version"].lstrip("v").split("."))) >= (2, 4)
  wrong:
    - |
      return row["version"].lstrip("v") >= "2.4"
    - |
      try:
          return tuple(int(part) for part in row["version"].split(".")) >= (2, 4, 0)
      except ValueError:
          return False
march:
  request: Keep the events from 2024-03-01 to 2024-03-31.
  base: FilterOperator
  usual: '{"at": "2024-0<2-4>-<10-28> <10-23>:<10-59>"}'
  examples: [{at: "2024-03-12 10:15"}, {at: "2024-04-20 18:30"}]
  odd: {at: ["2024-03-31 14:20", "2024-03-31 09:05", "2024-03-01 00:00", "2024/03/15 11:00", "2023-03-14 12:00", "2024-03-20", null]}
  right: |
    return (row["at"] or "").replace("/", "-").startswith("2024-03")
  wrong:
    - |
      return "2024-03-01" <= (row["at"] or "").replace("/", "-") <= "2024-03-31"
    - |
      return (row["at"] or "")[5:7] == "03"
private-address:
  request: Drop the requests whose "ip" is private or local.
  base: FilterOperator
  usual: '{"ip": "<10|10|34|52|88>.<1-250>.<1-250>.<1-250>"}'
  examples: [{ip: 10.4.22.7}, {ip: 52.110.8.91}]
  odd: {ip: [192.168.1.20, 192.168.0.7, 172.16.4.2, 172.217.3.110, 172.64.1.9, 127.0.0.1, "::1", 104.16.2.3]}
  right: |
    return not re.match(r"10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|127\.|::1", row["ip"])
  wrong:
    - |
      return not row["ip"].startswith(("10.", "192.168.", "172.", "127.", "::1"))
    - |
      parts = row["ip"].split(".")
      if parts[0] == "172":
          return not 16 <= int(parts[1]) <= 31
      return parts[0] not in ("10", "127") and parts[:2] != ["192", "168"]
hashtags:
  request: Give one row for each distinct hashtag of "post", in lower case, as "tag".
  base: ExpandOperator
  usual: '{"post": "<Lovely|A great|Such a long> <day|walk|meal> <today|with friends> #<sun|food|city> #<fun|life>"}'
  odd: {post: ["Great day #sun, #fun!", "So good #food.", "Out now #Sun #sun", "Coffee at last #café", "See site.com/a#top #news",
               "No tags here", "Back again #NewYork #fun"]}
  right: |
    return [{"tag": t} for t in dict.fromkeys(re.findall(r"(?<!\S)#(\w+)", row["post"].lower()))]
  wrong:
    - |
      return [{"tag": t} for t in dict.fromkeys(w[1:] for w in row["post"].lower().split() if w.startswith("#"))]
    - |
      return [{"tag": t} for t in dict.fromkeys(re.findall(r"#([a-z0-9_]+)", row["post"].lower()))]
pages:
  request: Give one row for each page in "pages", as "page".
  base: ExpandOperator
  usual: '{"pages": "<1-4>-<5-9>"}'
  odd: {pages: ["7", "12", "1-3, 8", "2, 5-6", "8-11", "9-12", "4–6", ""]}
  right: |
    for low, high in re.findall(r"(\d+)(?:[-–](\d+))?", row["pages"]):
        yield from ({"page": n} for n in range(int(low), int(high or low) + 1))
  wrong:
    - |
      numbers = [int(n) for n in re.findall(r"\d+", row["pages"])]
      return [{"page": n} for n in range(numbers[0], numbers[-1] + 1)] if numbers else []
    - |
      for low, high in re.findall(r"(\d+)(?:-(\d+))?", row["pages"]):
          yield from ({"page": n} for n in range(int(low), int(high or low) + 1))
recipients:
  request: Give one row for each address in "to", as "email".
  base: ExpandOperator
  usual: '{"to": "<ann|bob|cy>@<mail|corp>.com, <di|ed|flo>@<mail|corp>.com"}'
  odd: {to: ["ann@mail.com; ed@corp.com", "cy@corp.com; di@mail.com", "Bob Ray <bob@corp.com>", "ann@mail.com",
             "o'neil@corp.com, di@mail.com", "cy+news@mail.com, ed@mail.com", "bob@mail.com,", null]}
  right: |
    return [{"email": e} for e in re.findall(r"[^\s<,;]+@[\w.]+", row["to"] or "")]
  wrong:
    - |
      return [{"email": e.strip()} for e in (row["to"] or "").split(",") if e.strip()]
    - |
      return [{"email": e} for e in re.findall(r"[\w.]+@[\w.]+", row["to"] or "")]
balance:
  request: Add each account's running "balance" of "amount". A debit takes away.
  base: StreamOperator
  usual: '{"account": "<A|B|C>1", "type": "<credit|debit>", "amount": <10-99>}'
  odd: {type: [DEBIT, Debit, refund, refund], amount: [null, "40", 12.5]}
  right: |
    sums = {}
    for row in rows:
        amount = float(row["amount"] or 0) * (-1 if row["type"].lower() == "debit" else 1)
        sums[row["account"]] = sums.get(row["account"], 0) + amount
        yield {**row, "balance": sums[row["account"]]}
  wrong:
    - |
      sums = {}
      for row in rows:
          amount = float(row["amount"] or 0)
          sums[row["account"]] = sums.get(row["account"], 0) + (-amount if row["type"] == "debit" else amount)
          yield {**row, "balance": sums[row["account"]]}
    - |
      sums = {}
      for row in rows:
          amount = float(row["amount"] or 0)
          sums[row["account"]] = sums.get(row["account"], 0) + (amount if row["type"].lower() == "credit" else -amount)
          yield {**row, "balance": sums[row["account"]]}
mean-rating:
  request: Give each "product" with the mean of its "rating", as "mean".
  base: StreamOperator
  usual: '{"product": "<lamp|desk|sofa>", "rating": <1-5>}'
  odd: {rating: [null, null, 0, "4", 3.5], product: [Lamp, "desk "]}
  right: |
    groups = {}
    for row in rows:
        if row["rating"] is not None:
            groups.setdefault(row["product"].strip().lower(), []).append(float(row["rating"]))
    return [{"product": k, "mean": round(sum(v) / len(v), 2)} for k, v in sorted(groups.items())]
  wrong:
    - |
      groups = {}
      for row in rows:
          groups.setdefault(row["product"].strip().lower(), []).append(float(row["rating"] or 0))
      return [{"product": k, "mean": round(sum(v) / len(v), 2)} for k, v in sorted(groups.items())]
    - |
      groups = {}
      for row in rows:
          if row["rating"]:
              groups.setdefault(row["product"].strip().lower(), []).append(int(float(row["rating"])))
      return [{"product": k, "mean": round(sum(v) / len(v), 2)} for k, v in sorted(groups.items())]
