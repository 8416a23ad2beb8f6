"""The baseline: about the least that a Python hook can do. Usage: baseline.py URL KEY EVENT."""

import json
import sys
import urllib.request

url, key, event = sys.argv[1:]
payload = json.load(sys.stdin)
call = payload["toolCall"]
body = {
    "conversation_id": payload["conversationId"],
    "event_name": "tool_use",
    "unbound_app_label": "antigravity",
    "pre_tool_use_data": {
        "tool_name": call["name"],
        "command": call["args"]["CommandLine"],
        "metadata": {"hook_event_name": event},
    },
}
headers = {"Authorization": "Bearer " + key, "Content-Type": "application/json"}
request = urllib.request.Request(url + "/hooks/antigravity", json.dumps(body).encode(), headers)
answer = json.load(urllib.request.urlopen(request, timeout=12))
if answer.get("decision") == "deny":
    print(json.dumps({"decision": "deny", "reason": answer.get("reason", "")}))
