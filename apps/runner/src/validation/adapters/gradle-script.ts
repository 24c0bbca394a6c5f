const TOKEN = /\/\*[^]*?\*\/|\/\/.*|"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\n|\S/g;

export interface Statement {
  /** What stands before each of the braces around it, outermost first. */
  blocks: string[];
  text: string;
}

/** The statements of a Groovy or Kotlin script, without comments and layout. A block's head is one too. */
export function statementsOf(script: string): Statement[] {
  const statements: Statement[] = [];
  const blocks: { head: string; brackets: number }[] = [];
  let [text, brackets] = ['', 0];
  const end = (): void => {
    if (text) statements.push({ blocks: blocks.map(({ head }) => head), text });
    text = '';
  };
  for (const [token] of script.matchAll(TOKEN)) {
    if (/^\/[/*]/.test(token)) continue;
    if (token === '{') {
      const head = text;
      end();
      blocks.push({ head, brackets });
      brackets = 0;
    } else if (token === '}') {
      end();
      brackets = blocks.pop()?.brackets ?? 0;
    } else if (token === '\n' || token === ';') {
      if (brackets <= 0 && !/[,=]$/.test(text)) end();
    } else {
      brackets += Number('(['.includes(token)) - Number(')]'.includes(token));
      text += (/\w$/.test(text) && /^[\w"']/.test(token) ? ' ' : '') + token.replace(/^'(.*)'$/, '"$1"');
    }
  }
  end();
  return statements;
}
