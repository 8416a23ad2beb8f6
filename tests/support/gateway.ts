// A stand-in for the gateway and its backend, on loopback. It shares no code with the product.
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { KEY } from "./home.ts";
import { listen } from "./listen.ts";

export { faults } from "./gateway-faults.ts";

export const PROTOCOLS = ["antigravity", "pretool"];
export const ADMIN_KEY = "admin-key-7c1e5b90d2aa";
export const DENY_REASON = "Blocked by your organisation's policy.";
export const ASK_REASON = "Your organisation wants a person to confirm this.";

export const ROUTES = {
  antigravity: "/hooks/antigravity",
  pretool: "/v1/hooks/pretool",
  approval: "/v1/hooks/pretool/approval-status",
  turnLog: "/v1/hooks/antigravity",
  errors: "/v1/hooks/errors",
  models: "/v1/models",
  setupComplete: "/api/v1/setup/complete/",
  fleetKey: "/api/v1/automations/mdm/get_application_api_key/",
};

const ALLOW = { decision: "allow" };
const UNAUTHORIZED = [401, { error: "Invalid API key" }];
const NOT_FOUND = [404, { error: "Not found" }];
const isText = (value) => typeof value === "string" && value !== "";

/** The default policy goes by a word in the command, path, MCP call or prompt. */
function byWord({ text }) {
  if (text.includes("forbidden")) return { decision: "deny", reason: DENY_REASON };
  if (text.includes("needs-approval")) return { decision: "approval_required" };
  return text.includes("sensitive") ? { decision: "ask", reason: ASK_REASON } : ALLOW;
}

/** What the real pretool route looks at. Undefined is its trap: such a request is allowed without being judged. */
function evaluatedText({ event_name, unbound_app_label, pre_tool_use_data, messages }) {
  const { tool_name: tool, command, metadata } = pre_tool_use_data ?? {};
  if (unbound_app_label !== "antigravity") return undefined;
  if (event_name === "user_prompt") return messages?.findLast?.(({ role }) => role === "user")?.content;
  if (event_name !== "tool_use" || !isText(command)) return undefined;
  if (tool === "Bash") return isText(metadata?.cwd) ? command : undefined;
  if (["Read", "Write", "Edit"].includes(tool)) return isText(metadata?.file_path) ? metadata.file_path : undefined;
  const { mcp_server, mcp_tool, tool_input } = metadata ?? {};
  const isMcp = isText(mcp_server) && isText(mcp_tool) && tool === `mcp__${mcp_server}__${mcp_tool}`;
  return isMcp && tool_input !== undefined ? `${tool} ${JSON.stringify(tool_input)}` : undefined;
}

function handlersOf(gateway) {
  const keep = (list, ...items) => gateway.record && list.push(...items);
  const keyed = (handler) => (request) => (gateway.keys.includes(request.key) ? handler(request) : UNAUTHORIZED);

  function judge(body, text) {
    const { tool_name: tool, command, metadata, tool_use_id: id } = body.pre_tool_use_data ?? {};
    const call = { tool, command, metadata, id, text, body };
    keep(gateway.judged, call);
    const answer = gateway.policy(call) ?? ALLOW;
    if (answer.decision !== "approval_required") return answer;
    const requestId = `request-${gateway.approvals.length + 1}`;
    const check = { policyIds: ["policy-1"], applicationId: "application-1", requestId };
    gateway.approvals.push({ check, call, decision: "pending", polls: 0 });
    return { approvalCheck: check, ...answer };
  }

  return {
    antigravity: keyed(({ body }) => {
      const { command, metadata, tool_name: tool, tool_use_id: id } = body?.pre_tool_use_data ?? {};
      if (body?.event_name === "session_start") return [200, ALLOW];
      if (!isText(tool) || typeof command !== "string") return [400, { error: "Malformed request" }];
      if (metadata?.hook_event_name === "PostToolUse") {
        keep(gateway.delivered, { id, tool, command, error: metadata.error, conversation: body.conversation_id });
        return [200, {}];
      }
      const text = [command, metadata?.file_path, metadata?.target_directories].flat().join(" ");
      return [200, { ...gateway.extras, ...judge(body, text) }];
    }),
    pretool({ body, key }) {
      if (!gateway.keys.includes(key) || !body) return [200, ALLOW];
      if (body.event_name === "RepoGate") keep(gateway.repoGates, body.repo_gate);
      const text = evaluatedText(body);
      const { tools_to_check, ...extras } = gateway.extras;
      const pulled = body.pull_policies === true && { tools_to_check };
      return [200, { ...extras, ...pulled, ...(isText(text) ? judge(body, text) : ALLOW) }];
    },
    approval: keyed(({ body }) => {
      const ids = ({ policyIds, applicationId, requestId }) => JSON.stringify([policyIds, applicationId, requestId]);
      const approval = gateway.approvals.find(({ check }) => ids(check) === ids(body ?? {}));
      if (approval) approval.polls++;
      return [200, { decision: approval?.decision ?? "pending" }];
    }),
    turnLog: keyed(({ body }) => {
      if (!Array.isArray(body?.messages)) return [400, { error: "Malformed request" }];
      if (body.model !== "auto") return [200, { success: true }];
      keep(gateway.turns, body);
      for (const use of body.messages.flatMap((message) => message.tool_use ?? [])) {
        const { tool_use_id: id, tool_name: tool, tool_input: input, tool_response: response } = use;
        const command = input?.command ?? input?.file_path;
        keep(gateway.delivered, { id, tool, command, error: response?.stderr, conversation: body.conversation_id });
      }
      return [200, { success: true }];
    }),
    errors: keyed(({ body }) => {
      if (!Array.isArray(body?.errors) || body.errors.length > 10) return [400, { error: "Malformed request" }];
      keep(gateway.errors, ...body.errors);
      return [200, { success: true }];
    }),
    models: (request) =>
      gateway.wrongScopeKeys.includes(request.key)
        ? [403, { error: "Wrong scope" }]
        : keyed(() => [200, { object: "list", data: [] }])(request),
    setupComplete: ({ headers }) => (gateway.keys.includes(headers["x-api-key"]) ? [200, {}] : UNAUTHORIZED),
    fleetKey({ key, query }) {
      if (key !== ADMIN_KEY) return UNAUTHORIZED;
      if (!query.serial_number || query.app_type !== "antigravity") return [400, { error: "Malformed request" }];
      return [200, { api_key: gateway.keys[0], email: "device@example.test" }];
    },
  };
}

function serves({ protocols }, { route, method }) {
  if (!route || method !== (["models", "fleetKey"].includes(route) ? "GET" : "POST")) return false;
  if (route === "antigravity") return protocols.includes(route);
  return protocols.includes("pretool") || !ROUTES[route].startsWith("/v1/hooks/");
}

async function readRequest(incoming) {
  const text = Buffer.concat(await incoming.toArray()).toString();
  const { method, headers } = incoming;
  const { pathname: path, searchParams } = new URL(incoming.url, "http://gateway");
  const route = Object.keys(ROUTES).find((name) => ROUTES[name] === path);
  const isJson = headers["content-type"]?.startsWith("application/json");
  const body = isJson ? await new Response(text).json().catch(() => undefined) : undefined;
  const key = headers.authorization?.match(/^Bearer (.+)$/)?.[1];
  return { method, path, route, query: Object.fromEntries(searchParams), headers, key, text, body, at: Date.now() };
}

/**
 * Starts a gateway that lasts until the test ends. `tls` is a certificate from tls.ts. Every other option is a field
 * below, and can be changed while it runs. It also has listen.ts's `stop`, `start` and `connections`.
 */
export async function startGateway({ tls, ...options } = {}) {
  const scripted = new Set();
  const server = tls ? createTlsServer(tls) : createServer();
  server.keepAliveTimeout = 120_000;
  const gateway = await listen(server);
  Object.assign(gateway, {
    url: `${tls ? "https" : "http"}://127.0.0.1:${gateway.port}`,
    /** Either, both or neither. */
    protocols: ["antigravity"],
    keys: [KEY],
    wrongScopeKeys: [],
    /** From `{tool, command, metadata, id, text, body}` to an answer. */
    policy: byWord,
    /** Added to each answer, such as `policy_check_failure_action`. `tools_to_check` goes only to those who pull. */
    extras: {},
    /** Whether to fill the lists below. */
    record: true,
    /** Every request, as `{method, path, route, query, headers, key, text, body, at}`. */
    requests: [],
    /** The calls and prompts that reached the policy. */
    judged: [],
    /** The finished tool calls that were reported on either protocol, repeats included. */
    delivered: [],
    /** The holds. Set one's `decision` to settle it. */
    approvals: [],
    turns: [],
    errors: [],
    repoGates: [],
    /** The requests to one of ROUTES, by its name. */
    requestsTo: (route) => gateway.requests.filter((request) => request.route === route),
    /** Answers with one of `faults`, `times` times, on a `route` or `when` a request fits. Returns the way to mend it. */
    fault(answer, { times = Infinity, route, when = () => true } = {}) {
      const fault = { answer, times, fits: (request) => (!route || request.route === route) && when(request) };
      scripted.add(fault);
      return () => scripted.delete(fault);
    },
    ...options,
  });

  const handlers = handlersOf(gateway);
  server.on("request", async (incoming, response) => {
    const request = await readRequest(incoming).catch(() => undefined);
    if (!request) return;
    if (gateway.record) gateway.requests.push(request);
    const reply = (status, body, headers) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    };
    const proceed = () => reply(...(serves(gateway, request) ? handlers[request.route](request) : NOT_FOUND));
    const fault = [...scripted].find(({ times, fits }) => times > 0 && fits(request));
    if (!fault) return proceed();
    fault.times--;
    await fault.answer({ request, socket: incoming.socket, reply, proceed });
  });
  return gateway;
}
