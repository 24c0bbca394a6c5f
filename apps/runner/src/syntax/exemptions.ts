/** Files here are often malformed on purpose. */
export const SAMPLES =
  /(^|\/)_*(fixtures?|test[-_]?(data|fixtures?|cases)|snapshots)_*\/|(^|\/)tests\/(ui|compile[-_]fail)\//;
const TEMPLATE_PATH = /templat|\.(tpl|tmpl|j2|in)\.|\{\{|cookiecutter|(^|\/)(generators|blueprints|scaffolds?)\//i;
export const PLACEHOLDER = /\{\{|\{%|<%|\$\{|@\w+@/;

/** Whether the file need only parse once it has been filled in. */
export function isTemplate(path: string, text: string): boolean {
  if (TEMPLATE_PATH.test(path) && PLACEHOLDER.test(text)) return true;
  // GitHub's `${{ … }}` is plain YAML.
  return /<%[=-]? .*%>|^\s*\{%.*%\}/m.test(text) || (/\.ya?ml$/.test(path) && /(?<!\$)\{\{/.test(text));
}
