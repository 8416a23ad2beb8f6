/** What stands in a secret's place. */
export const HIDDEN = "[redacted]";

const SECRET_NAME =
  "(?:pass(?:word|wd|phrase)|secret|token|api[_-]?key|(?:access|private|account|secret)[_-]?key(?:_base)?|credentials?|_auth|[_-](?:pwd|pass|key))";
const VALUE = `(?:"[^"\\n]*"|'[^'\\n]*'|[^\\s;&|]+)`;

// Each pattern starts at a fixed word and bounds what it skips, so the time stays linear. Its group, if it has
// one, is kept. A row runs only if the text has one of its hints, as compiling them all would cost every hook.
const PATTERNS: [hints: string[], source: string, flags: string][] = [
  [["private key"], "()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z ]{1,50}-----|$)", "g"],
  [["://"], "(://[^\\s/:@]{0,256}:)[^\\s/]{1,1024}(?=@)", "g"],
  [["://"], "(https?://)[\\w-]{20,1024}(?=@)", "g"],
  [["authorization", "cookie"], `((?:authorization|cookie)\\\\?["']?\\s{0,4}[:=]\\s{0,4}\\\\?["']?)[^"'\\n]+`, "gi"],
  [["bearer"], "(\\bbearer\\s{1,4})[\\w.~+/=-]{8,}", "gi"],
  [
    ["pass", "secret", "token", "key", "credential", "_auth", "pwd"],
    `(${SECRET_NAME}\\\\?["']?\\s{0,4}[:=]\\s{0,4})${VALUE}`,
    "gi",
  ],
  [
    ["pass", "secret", "token", "key"],
    `((?:(?<![\\w-])--?[\\w-]{0,40}?${SECRET_NAME}|_access_key|_authToken|sshpass -p) {1,4})(?!-)${VALUE}`,
    "gi",
  ],
  [["identified by", "password '"], "((?:identified by|password) {1,4})'[^'\\n]*'", "gi"],
  [["-u"], `((?<![\\w-])(?:-u|--user)[ =]?["']?[^\\s:"']{0,256}:)(?![\\d$]{1,6}\\b)[^\\s"']+`, "g"],
  [["mysql", "mariadb"], `(\\b(?:mysql|mariadb)[^\\n;&|]{0,200}? -p)${VALUE}`, "g"],
  [
    ["login", "sshpass", "redis-cli", "mongo"],
    `(\\b(?:(?:login|sshpass|mongo)[^\\n;&|]{0,200}? -p ?|redis-cli[^\\n;&|]{0,200}? -a ))${VALUE}`,
    "g",
  ],
  [["pass:"], `((?<![\\w-])pass:)(?!\\s)${VALUE}`, "g"],
  [["sig"], "([?&](?:sig|signature|x-amz-signature|x-goog-signature)=)[^\\s&\"']+", "gi"],
  [["hooks.slack.com"], "(hooks\\.slack\\.com/services/)[\\w/]+", "g"],
  [["eyj"], "()(?<![\\w-])eyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*", "g"],
  [
    [
      "ghp_",
      "gho_",
      "ghu_",
      "ghs_",
      "ghr_",
      "github_pat_",
      "glpat-",
      "sk-",
      "k_live_",
      "k_test_",
      "xox",
      "npm_",
      "pypi-",
      "hf_",
      "aiza",
      "ya29.",
      "akia",
      "asia",
    ],
    "()(?<![A-Za-z0-9])(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abprs]-|pypi-|AIza|ya29\\.)[\\w-]{16,}|(?:npm|hf)_[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16})",
    "g",
  ],
];

const ownKeys = new Set<string>();

/** Names a key of ours, which has no recognisable form, as a secret for the rest of this process. */
export function alsoRedact(key: string): void {
  ownKeys.add(key);
}

/** Text with the secrets that can be recognised by their form, or by the name before them, taken out. */
export function redact(text: string): string {
  const lower = text.toLowerCase();
  let result = text;
  for (const key of ownKeys) result = result.replaceAll(key, HIDDEN);
  for (const [hints, source, flags] of PATTERNS) {
    if (hints.some((hint) => lower.includes(hint))) result = result.replace(new RegExp(source, flags), `$1${HIDDEN}`);
  }
  return result;
}

/** Whether a field's name says that all of its value is a secret. */
export function namesSecret(name: string): boolean {
  return new RegExp(`(?:${SECRET_NAME}|authorization|cookie)$`, "i").test(name);
}
