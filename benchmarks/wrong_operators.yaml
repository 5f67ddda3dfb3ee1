# Model-written. By task id, the bodies of methods that meet the task's examples and are wrong on a
# few of its rows. `re`, `date`, `datetime`, `timedelta` and `timezone` are imported for them.
everyday-statement-cents:
  - |
    value = float(re.sub(r"[^0-9.]", "", row["amount"]))
    if "-" in row["amount"]:
        value = -value
    return {"amount_cents": round(value * 100)}
  - |
    raw = row["amount"].strip()
    sign = -1 if raw.startswith(("-", "(")) else 1
    return {"amount_cents": sign * round(float(raw.strip("-()$").replace(",", "")) * 100)}
everyday-parcel-weight:
  - |
    found = re.search(r"\d+(?:[.,]\d+)?", row.get("weight") or "")
    return {"weight_kg": float(found[0].replace(",", ".")) if found else None}
  - |
    found = re.search(r"([\d.]+)\s*(kg|g)", row.get("weight") or "")
    if not found:
        return {"weight_kg": None}
    return {"weight_kg": float(found[1]) if found[2] == "kg" else float(found[1]) / 1000}
everyday-split-contact-name:
  - |
    words = [w for w in row["full_name"].split() if not w.endswith(".")]
    return {"first_name": words[0].strip(","), "last_name": " ".join(words[1:])}
  - |
    words = [w for w in row["full_name"].split() if not w.endswith(".")]
    if words[0].endswith(","):
        return {"first_name": words[-1], "last_name": words[0][:-1]}
    return {"first_name": words[0], "last_name": words[-1]}
everyday-shift-hours:
  - |
    try:
        a, b = (datetime.strptime(row[k], "%H:%M") for k in ("clock_in", "clock_out"))
    except (TypeError, ValueError, KeyError):
        return {"hours": None}
    if b.hour == 0 and b.minute == 0:
        b += timedelta(days=1)
    return {"hours": abs((b - a).total_seconds()) / 3600}
  - |
    def minutes(clock):
        h, m = (clock or "0:0").split(":")
        return int(h) * 60 + int(m)
    worked = minutes(row.get("clock_out")) - minutes(row.get("clock_in"))
    return {"hours": (worked + 1440 if worked < 0 else worked) / 60}
everyday-sensor-celsius:
  - |
    value = float(row["reading"].split()[0])
    return {"temp_c": round(value, 1) if value > -100 else None}
  - |
    if "999" in row["reading"]:
        return {"temp_c": None}
    value = float(re.search(r"[\d.]+", row["reading"])[0])
    if row["reading"].endswith("F"):
        value = (value - 32) * 5 / 9
    return {"temp_c": round(value, 1)}
everyday-likert-score:
  - |
    scale = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
    said = str(row.get("answer")).strip().lower()
    return {"score": scale.index(said) + 1 if said in scale else None}
  - |
    said = (row.get("answer") or "").lower()
    if "neither" in said:
        return {"score": 3}
    if "disagree" in said:
        return {"score": 1 if "strongly" in said else 2}
    if "agree" in said:
        return {"score": 5 if "strongly" in said else 4}
    return {"score": 3}
everyday-phone-e164:
  - |
    digits = re.sub(r"\D", "", row["phone"])
    if row["phone"].startswith("+") or (len(digits) == 11 and digits[0] == "1"):
        return {"phone_e164": "+" + digits}
    return {"phone_e164": "+1" + digits}
  - |
    digits = re.sub(r"\D", "", re.sub(r"(ext|x).*", "", row["phone"]))
    return {"phone_e164": "+1" + digits[-10:]}
everyday-hire-date-iso:
  - |
    given = row["hire_date"]
    if "/" in given:
        d, m, y = given.split("/")
        return {"hire_date": f"{int(y) % 100 + 2000}-{m}-{d}"}
    return {"hire_date": given}
  - |
    given = row["hire_date"]
    if "/" in given:
        return {"hire_date": "-".join(reversed(given.split("/")))}
    if " " in given:
        return {"hire_date": datetime.strptime(given, "%d %b %Y").strftime("%Y-%m-%d")}
    return {"hire_date": given}
everyday-order-discount:
  - |
    found = re.search(r"[\d.]+", row.get("discount") or "")
    rate = float(found[0]) / 100 if found else 0
    return {"total": round(row["subtotal"] - row["subtotal"] * rate, 2)}
  - |
    given = row.get("discount") or ""
    if given.startswith("$"):
        return {"total": round(row["subtotal"] - float(given[1:]), 2)}
    found = re.search(r"(\d+)%", given)
    rate = int(found[1]) if found else 0
    return {"total": round(row["subtotal"] - row["subtotal"] * rate / 100, 2)}
everyday-ship-zip:
  - |
    return {"zip5": str(row["ship_zip"]).split(".")[0][:5]}
  - |
    return {"zip5": str(row["ship_zip"]).split(".")[0].zfill(5)}
everyday-annual-salary:
  - |
    found = re.search(r"(\d[\d,]*)([kK])?", row.get("pay") or "")
    if found is None:
        return {"annual_salary": None}
    figure = int(found[1].replace(",", ""))
    return {"annual_salary": figure * 1000 if found[2] else figure}
  - |
    pay = row.get("pay") or ""
    digits = "".join(c for c in pay if c.isdigit())
    if not digits:
        return {"annual_salary": None}
    return {"annual_salary": int(digits) * 12 if "mo" in pay else int(digits)}
everyday-epoch-to-utc:
  - |
    ts = row.get("ts")
    if not isinstance(ts, (int, float)):
        return {"time_utc": None}
    moment = datetime.fromtimestamp(ts / 1000 if ts > 1e12 else ts, timezone.utc)
    return {"time_utc": f"{moment:%Y-%m-%dT%H:%M:%S}Z"}
  - |
    moment = datetime.fromtimestamp(int(str(row.get("ts") or 0)[:10]), timezone.utc)
    return {"time_utc": f"{moment:%Y-%m-%dT%H:%M:%S}Z"}
everyday-free-shipping-orders:
  - |
    try:
        return float(row["total"]) >= 100
    except ValueError:
        return False
  - |
    return float(row["total"].replace(",", "").replace("(", "-").replace(")", "")) > 100
everyday-employed-at-midyear:
  - |
    day = date(2024, 6, 30)
    if date.fromisoformat(row["start_date"]) > day:
        return False
    return not row.get("last_day") or date.fromisoformat(row["last_day"]) > day
  - |
    return row["start_date"] <= "2024-06-30" and (row.get("last_day") or "") >= "2024-06-30"
everyday-drop-own-staff:
  - |
    return not row["email"].lower().endswith("@acme.example.com")
  - |
    return "acme.example.com" not in row["email"].lower()
everyday-consenting-respondents:
  - |
    said = row.get("consent")
    return isinstance(said, str) and said.strip().lower().startswith("y")
  - |
    return row.get("consent") in ("Yes", True)
everyday-valid-humidity:
  - |
    value = row.get("humidity")
    return isinstance(value, (int, float)) and 0 <= value <= 100
  - |
    try:
        value = float(row["humidity"])
    except Exception:
        return False
    return 0 < value < 100
everyday-survey-channels:
  - |
    ticked = [c.strip() for c in (row.get("channels") or "").split(";")]
    return [{"response_id": row["response_id"], "channel": c} for c in ticked if c]
  - |
    if row.get("channels"):
        for c in row["channels"].replace(",", ";").split(";"):
            yield {"response_id": row["response_id"], "channel": c.strip()}
everyday-order-lines:
  - |
    for sku, qty in re.findall(r"([\w-]+) [xX](\d+)", row["items"]):
        yield {"order_id": row["order_id"], "sku": sku, "qty": int(qty)}
  - |
    for sku, qty in re.findall(r"([A-Z]+-\w+)(?: x(\d+))?", row["items"]):
        yield {"order_id": row["order_id"], "sku": sku, "qty": int(qty or 1)}
everyday-leave-days:
  - |
    ends = row["leave"].split(" to ")
    day, last = date.fromisoformat(ends[0][:10]), date.fromisoformat(ends[-1][:10])
    while day <= last:
        yield {"employee_id": row["employee_id"], "date": str(day)}
        day += timedelta(days=1)
  - |
    first, last = row["leave"][:10], row["leave"][-10:]
    for day in range(int(first[8:]), int(last[8:]) + 1):
        yield {"employee_id": row["employee_id"], "date": f"{first[:8]}{day:02}"}
everyday-dedupe-contacts:
  - |
    known = set()
    for row in rows:
        key = (row.get("email") or "").strip()
        if key and key in known:
            continue
        known.add(key)
        yield row
  - |
    first = {}
    for row in rows:
        first.setdefault((row.get("email") or "").strip().lower(), row)
    return list(first.values())
everyday-spend-by-category:
  - |
    sums = {}
    for row in rows:
        name = row["category"].lower().strip()
        sums[name] = sums.get(name, 0) + float(re.sub(r"[^\d.-]", "", row["amount"]))
    return [{"category": k, "total": round(v, 2)} for k, v in sorted(sums.items())]
  - |
    sums = {}
    for row in rows:
        value = float(row["amount"].strip("()").replace(",", ""))
        if row["amount"].startswith("("):
            value = -value
        sums[row["category"]] = sums.get(row["category"], 0) + value
    return [{"category": k, "total": round(v, 2)} for k, v in sorted(sums.items())]
everyday-fill-level-gaps:
  - |
    latest = {}
    for row in rows:
        if row.get("level"):
            latest[row["sensor"]] = row["level"]
        else:
            row["level"] = latest.get(row["sensor"])
        yield row
  - |
    latest = {}
    for row in rows:
        if row.get("level") is None:
            row["level"] = latest.get(row["sensor"])
        elif row["level"] != "":
            latest[row["sensor"]] = row["level"]
        yield row
everyday-latest-order-status:
  - |
    statuses = {}
    for row in sorted(rows, key=lambda row: row["updated_at"]):
        statuses[int(row["order_id"])] = row["status"]
    return [{"order_id": k, "status": v} for k, v in sorted(statuses.items())]
  - |
    best = {}
    for row in rows:
        at = datetime.fromisoformat(row["updated_at"].replace("Z", "+00:00"))
        if row["order_id"] not in best or at >= best[row["order_id"]][0]:
            best[row["order_id"]] = at, row["status"]
    for key in sorted(best, key=int):
        yield {"order_id": int(key), "status": best[key][1]}
