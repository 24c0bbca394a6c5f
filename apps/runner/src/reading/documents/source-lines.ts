/** How deep a cell's own keys lie: in the notebook, its `cells`, and the cell. */
const CELL_DEPTH = 3;

/** For each cell of a notebook's valid JSON, the lines that its `source` takes, as "12" or "12-15". */
export function sourceLines(json: string): (string | undefined)[] {
  const found: (string | undefined)[] = [];
  const keys: string[] = [];
  let [line, keyLine, valueLine] = [1, 1, 1];
  let lastString = { start: 0, end: 0 };

  for (let at = 0; at < json.length; at++) {
    const character = json.charAt(at);
    const isInCell = keys.length === CELL_DEPTH && keys[0] === 'cells';
    if (isInCell && keys.at(-1) === 'source' && ',}'.includes(character))
      found[found.length - 1] = keyLine === valueLine ? `${keyLine}` : `${keyLine}-${valueLine}`;

    if (character === '\n') line++;
    else if (character > ' ') valueLine = line;
    if (character === '"') {
      const start = ++at;
      while (at < json.length && json[at] !== '"') at += json[at] === '\\' ? 2 : 1;
      lastString = { start, end: at };
    } else if (character === ':') {
      keys[keys.length - 1] = json.slice(lastString.start, lastString.end);
      if (isInCell) keyLine = line;
    } else if (character === '{' || character === '[') {
      if (keys.push('') === CELL_DEPTH && keys[0] === 'cells') found.push(undefined);
    } else if (character === '}' || character === ']') keys.pop();
  }
  return found;
}
