import json
import sys

for line in sys.stdin:
    decision = json.loads(line)
    print(decision["legal"][0], flush=True)
