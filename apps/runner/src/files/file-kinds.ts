const CODE =
  'js jsx cjs mjs ts tsx cts mts vue svelte py pyi go rs c h cc hh cpp cxx hpp hxx java kt scala groovy rb php cs swift sh';
export const CODE_EXTENSIONS = CODE.split(' ');
/** A source or a header of C or C++. */
export const C_FILE = /\.([ch]|cc|hh|[ch]pp|[ch]xx)$/;

const DOCUMENT = /\.(md|markdown|rst|adoc|asciidoc|org|rdoc)$/i;
const NOTICE =
  /^(readme|changelog|changes|history|news|licen[cs]e|copying|notice|authors|contributors|contributing|security|code_of_conduct)([-_]\w+)?(\.(txt|md|markdown|rst|adoc))?$/i;
const NOTICE_OF_PACKAGE =
  /\/(README|Readme|CHANGELOG|CHANGES|LICEN[CS]E|COPYING|NOTICE)([-_]\w+)?(\.(txt|md|rst|adoc))?$/;
const IN_MANUAL =
  /(^|\/)(docs?|documentation|\.changeset|changelog\.d)\/.*\.(md|markdown|rst|adoc|txt|png|jpe?g|gif|svg|webp|ico|pdf)$/i;
const HOUSEKEEPING =
  /(^|\/)(\.(github|gitlab|vscode|idea|devcontainer|circleci)\/|(\.git(ignore|attributes|-blame-ignore-revs)|\.editorconfig|\.mailmap|CODEOWNERS|\.gitlab-ci\.yml|\.pre-commit-config\.yaml|\.readthedocs\.ya?ml|renovate\.json5?)$)/;

export function isCode(path: string): boolean {
  return CODE_EXTENSIONS.includes(path.slice(path.lastIndexOf('.') + 1));
}

/** Written for people, by its name and place. A document among the source may be a template or a prompt. */
export function looksLikeProse(path: string): boolean {
  return (
    NOTICE.test(path) ||
    NOTICE_OF_PACKAGE.test(path) ||
    IN_MANUAL.test(path) ||
    (DOCUMENT.test(path) && !/\//.test(path.replace(/^\.github\/(\w+\/)?/, '')))
  );
}

/** Code that serves the repository and not the product, and is often in another language. */
export function isTooling(path: string): boolean {
  return /^(\.\w[^/]*|docs?)\//.test(path);
}

/** No project is expected to have a check for these, though one that covers them is still needed. */
export function needsNoCheck(path: string): boolean {
  return !isCode(path) && (DOCUMENT.test(path) || looksLikeProse(path) || HOUSEKEEPING.test(path));
}
