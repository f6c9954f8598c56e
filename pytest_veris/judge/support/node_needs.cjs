// Lists the files that a JavaScript program needs, by Node's own parser: LISTING ORIGIN MAIN.
// It runs among the copied files, which hide those of the same name in ORIGIN.
const fs = require("fs");
const path = require("path");
const { builtinModules, createRequire } = require("module");

const [listing, origin, main] = process.argv.slice(2);
const shared = (process.env.NODE_PATH || "").split(path.delimiter).filter(Boolean);
const records = new Set(["placed ", ...shared.map((folder) => `folder ${folder}`)]);
const visited = new Set();
const ENDINGS = ["", ".js", ".json", ".node", "/index.js", "/index.json"];
// With these a program can load or open what no import names.
const OPEN_ENDED = ["__dirname", "__filename", "createRequire"];

const isFile = (file) => fs.existsSync(file) && fs.statSync(file).isFile();

// Where to read the file, if there is one.
function need(file) {
  const copy = path.relative(origin, file);
  if (!copy.startsWith("..") && isFile(copy)) return copy;
  records.add(`${isFile(file) ? "copy" : "read"} ${file}`);
  return isFile(file) && file;
}

function follow(file) {
  if (visited.has(file)) return;
  visited.add(file);
  const readable = need(file);
  if (!readable || /\.(json|node)$/.test(file)) return;
  // The nearest package.json says whether it is an ES module.
  let folder = path.dirname(file);
  while (!need(path.join(folder, "package.json")) && folder !== (folder = path.dirname(folder)));
  for (const name of imports(fs.readFileSync(readable, "utf8"))) {
    if (name.startsWith("node:") || builtinModules.includes(name)) continue;
    if (name.startsWith(".")) followPath(path.resolve(path.dirname(file), name));
    else if (path.isAbsolute(name) || /^(#|file:)/.test(name)) records.add("unknown ").add(`live ${name}`);
    else followPackage(name, file);
  }
}

function followPath(base) {
  for (const ending of ENDINGS) follow(path.normalize(base + ending));
  const manifest = need(path.join(base, "package.json"));
  const start = manifest && path.resolve(base, JSON.parse(fs.readFileSync(manifest)).main || ".");
  if (start && start !== base) followPath(start);
}

// An installed package is copied whole, with those that it depends on.
function followPackage(name, importer) {
  const top = name.split("/", name.startsWith("@") ? 2 : 1).join("/");
  for (const folder of createRequire(importer).resolve.paths(name) || []) {
    const root = path.join(folder, top);
    const manifest = need(path.join(root, "package.json"));
    if (!manifest) followPath(path.join(folder, name));
    if (!manifest) continue;
    if (path.basename(folder) !== "node_modules") records.add(`folder ${folder}`);
    if (visited.has(`${root}/`)) return;
    visited.add(`${root}/`);
    copyTree(root);
    const { dependencies, peerDependencies } = JSON.parse(fs.readFileSync(manifest));
    for (const other in { ...dependencies, ...peerDependencies }) followPackage(other, path.join(root, "package.json"));
    return;
  }
}

function copyTree(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (!entry.name.startsWith(".")) (entry.isDirectory() ? copyTree : need)(path.join(folder, entry.name));
  }
}

function imports(text) {
  const { tokenizer } = require("internal/deps/acorn/acorn/dist/acorn");
  const tokens = [...tokenizer(text, { ecmaVersion: "latest", allowHashBang: true })];
  const string = (at) => (tokens[at]?.type.label === "string" ? tokens[at].value : null);
  const word = (at) => (tokens[at] && string(at) === null ? (tokens[at].value ?? tokens[at].type.label) : null);
  const names = [];
  tokens.forEach((_, at) => {
    const [now, next] = [word(at), word(at + 1)];
    if ((now === "from" || now === "import") && string(at + 1)) names.push(string(at + 1));
    else if ((now === "require" || now === "import") && next === "(" && string(at + 2) && word(at + 3) === ")")
      names.push(string(at + 2));
    else if (now === "require" ? word(at + 2) !== "main" : now === "import" && (next === "(" || next === "."))
      records.add("unknown ");
    else if (OPEN_ENDED.includes(now)) records.add("unknown ");
  });
  return names;
}

// Spares starting Node again to check the syntax. Where it may be an ES module, Node has to say.
function isPlainScript() {
  const isInPackage = [...records].some((record) => /^copy .*package\.json$/.test(record)) || isFile("package.json");
  try {
    const names = ["exports", "require", "module", "__filename", "__dirname"];
    return !isInPackage && /^[^/]*\.c?js$/.test(main) && require("vm").compileFunction(fs.readFileSync(main, "utf8"), names);
  } catch {
    return false;
  }
}

try {
  follow(path.resolve(origin, main));
  if (isPlainScript()) records.add("parsed ");
} catch {
  records.add("unknown ");
}
fs.writeFileSync(listing, [...records].join("\0"));
