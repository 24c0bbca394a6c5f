export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --inset: #f5f6f8; --line: #dfe2e8; --edge: #858c99;
  --text: #1a1d24; --quiet: #59606e; --accent: #2b55d4; --on-accent: #fff;
  --alert: #a3231b; --alert-back: #fdf0ef;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101216; --card: #191c22; --inset: #12151a; --line: #2c313b; --edge: #6b7382;
    --text: #e9ebf0; --quiet: #a0a7b5; --accent: #8fabff; --on-accent: #0e1526;
    --alert: #ffaaa2; --alert-back: #33191a;
  }
}
* { box-sizing: border-box; margin: 0; }
body {
  padding: clamp(1.25rem, 8vh, 5rem) 1rem 2rem; background: var(--page); color: var(--text);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
header, main { max-width: 28rem; margin-inline: auto; }
header { margin-bottom: 1rem; font-weight: 650; letter-spacing: .01em; text-align: center; }
main { padding: clamp(1.25rem, 5vw, 2rem); border: 1px solid var(--line); border-radius: .875rem; background: var(--card); }
main, form { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; }
h1 { overflow: hidden; font-size: 1.3rem; font-weight: 620; line-height: 1.3; }
a { color: var(--accent); }
p, small, dt { color: var(--quiet); }
strong { color: var(--text); font-weight: 600; }
small { display: block; font-size: .85rem; font-weight: 400; }
code { font: .9em ui-monospace, monospace; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
[role=alert] { padding: .7rem .9rem; border-radius: .5rem; background: var(--alert-back); color: var(--alert); }
.field { display: grid; gap: .3rem; font-size: .925rem; font-weight: 550; }
.field input {
  width: 100%; padding: .6rem .75rem; border: 1px solid var(--edge); border-radius: .5rem;
  background: var(--card); color: inherit; font: 400 1rem/1.5 system-ui, sans-serif;
}
button, .button {
  display: block; width: 100%; padding: .6rem 1rem; border: 1px solid var(--edge); border-radius: .5rem;
  background: none; color: inherit; font: inherit; font-weight: 600; text-align: center; text-decoration: none; cursor: pointer;
}
button:hover, .button:hover { background: var(--inset); }
.primary, .primary:hover { border-color: var(--accent); background: var(--accent); color: var(--on-accent); }
.primary:hover { filter: brightness(1.08); }
button.link { display: inline; width: auto; padding: 0; border: 0; background: none; color: var(--accent); font-weight: 400; text-decoration: underline; }
.pair { display: flex; gap: .75rem; }
.or { display: flex; align-items: center; gap: .75rem; font-size: .85rem; }
.or::before, .or::after { flex: 1; border-top: 1px solid var(--line); content: ""; }
.aside { font-size: .875rem; text-align: center; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .35rem 1rem; padding: .8rem 1rem; border-radius: .5rem; background: var(--inset); font-size: .925rem; }
fieldset { display: grid; gap: .6rem; min-width: 0; padding: 0; border: 0; }
legend { margin-bottom: .6rem; padding: 0; font-weight: 600; }
.choice { display: flex; gap: .7rem; cursor: pointer; }
.choice input { flex: none; width: 1.1rem; height: 1.1rem; margin-top: .2rem; accent-color: var(--accent); }
`;
