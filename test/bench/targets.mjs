// Each figure that has a target, beside what it is compared with, in one table.
// Usage: npm run bench [-- peers edits commands large-project scale]
const PARTS = ['peers', 'edits', 'commands', 'large-project', 'scale'];

const round = (number) => (number === undefined ? '' : number.toFixed(number < 100 && number % 1 ? 1 : 0));
const rows = [['Work', 'Farhand', 'Beside', 'Target', 'Holds']];
for (const part of process.argv.length > 2 ? process.argv.slice(2) : PARTS) {
  console.error(`Measuring ${part}`);
  const { default: measure } = await import(`./${part}.mjs`);
  for await (const { work, farhand, beside, most, least } of measure()) {
    const [target, holds] = most ? [`≤ ${round(most)}`, farhand <= most] : [`≥ ${round(least)}`, farhand >= least];
    rows.push([work, round(farhand), round(beside), target, holds ? 'yes' : 'no']);
  }
}

const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
rows.splice(
  1,
  0,
  widths.map((width) => '-'.repeat(width)),
);
for (const row of rows) console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
process.exit(0);
