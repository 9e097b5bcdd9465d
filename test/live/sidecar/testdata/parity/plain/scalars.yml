# Spellings that YAML parsers disagree on.
apiVersion: example.com/v1
kind: Scalars
metadata: {name: scalars}
spec:
  booleans: [yes, No, on, "on", y]
  numbers: [010, 0x1F, 1_000, 1e3, 1.0, 0.5, 12:30, 9007199254740993, "1.10"]
  dates: [2001-01-01, 2001-01-01T10:00:00Z]
  empty: [~, "", {}, []]
  keys: {1: a, true: b, "null": c}
  defaults: &defaults {a: 1, b: 2}
  merged: {<<: *defaults, b: 3}
  text: |+
    kept

---
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}
