// What the names in a tree say about it. Nothing here reads a file.

const MANIFESTS: [type: string, name: RegExp][] = [
  ['node', /^package\.json$/],
  ['typescript', /^tsconfig\.json$/],
  ['deno', /^deno\.jsonc?$/],
  ['python', /^(pyproject\.toml|setup\.(py|cfg)|requirements\.txt|Pipfile)$/],
  ['rust', /^Cargo\.toml$/],
  ['go', /^go\.(mod|work)$/],
  ['jvm', /^(pom\.xml|build\.gradle(\.kts)?|build\.sbt)$/],
  ['dotnet', /\.(slnx?|[cf]sproj)$/],
  ['ruby', /^Gemfile$|\.gemspec$/],
  ['php', /^composer\.json$/],
  ['swift', /^Package\.swift$/],
  ['dart', /^pubspec\.yaml$/],
  ['elixir', /^mix\.exs$/],
  ['cpp', /^(CMakeLists\.txt|meson\.build|configure\.ac)$/],
  ['zig', /^build\.zig$/],
];

const GUIDE = /^(readme|agents|claude|contributing|architecture)(\.(md|mdx|rst|txt|adoc))?$/i;
const BUILD_FILE = /^((gnu)?makefile|justfile|taskfile\.ya?ml|dockerfile|(docker-)?compose\.ya?ml|\.gitlab-ci\.yml)$/i;
const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;

const ROOTS: [role: string, name: RegExp][] = [
  ['source', /^(src|sources?|libs?|apps?|packages|crates|cmd|internal|pkg)$/i],
  ['tests', /^(tests?|__tests__|specs?|e2e)$/i],
  ['docs', /^(docs?|documentation)$/i],
  ['examples', /^(examples?|samples?)$/i],
  ['scripts', /^(scripts?|tools|bin)$/i],
];

export function manifestType(name: string): string | undefined {
  return MANIFESTS.find(([, pattern]) => pattern.test(name))?.[0];
}

export function isKeyFile(name: string): boolean {
  return GUIDE.test(name) || BUILD_FILE.test(name);
}

export function isWorkflow(path: string): boolean {
  return WORKFLOW.test(path);
}

export function folderRole(name: string): string | undefined {
  return ROOTS.find(([, pattern]) => pattern.test(name))?.[0];
}
