import { stringify } from 'yaml';

/** A technique's file, with these sections after its capability. */
export const technique = (capability: string, sections = '') =>
  `---\nmetadata:\n  version: 1.0.0\n---\n## Capability\n${capability}\n${sections}`;

export const workflow = (id: string, fields: object = {}) => stringify({ id, title: id, version: '1.0.0', ...fields });
export const activity = (id: string, fields: object = {}) => stringify({ id, version: '1.0.0', name: id, ...fields });
export const is = (variable: string, value: unknown, operator = '==') => ({
  type: 'simple',
  variable,
  operator,
  value,
});
export const option = (id: string, effect?: object) => ({ id, label: id, effect });
export const use = (name: string | object, fields: object = {}) => ({ kind: 'technique', technique: name, ...fields });
export const checkpoint = (id: string, options: object[], fields: object = {}) => ({
  kind: 'checkpoint',
  id,
  message: `${id}?`,
  options,
  ...fields,
});

export const PRESS_FILE = {
  initialActivity: 'draft',
  rules: { workflow: [{ ref: 'meta::tone' }], activity: ['Keep the layout.'] },
  techniques: { activity: ['conduct::care'] },
  fragments: {
    checkpoints: { length: { message: 'Cut {page_count} pages?', options: [option('cut'), option('keep')] } },
  },
  variables: [
    { name: 'page_count', type: 'number', defaultValue: 0 },
    { name: 'is_urgent', type: 'boolean', defaultValue: false },
    { name: 'edits_kept', type: 'boolean', defaultValue: false },
    { name: 'kept_page', type: 'string' },
    { name: 'draft_pages', type: 'array' },
    { name: 'is_approved', type: 'boolean', defaultValue: false },
    { name: 'needs_lawyer', type: 'boolean', defaultValue: false },
  ],
  activities: ['shop/07-print.yaml', { id: 'complete', version: '1.0.0', name: 'Done' }],
};

/** A small root that uses most of the format: draft > proof > (legal) > print > complete. */
export const PRESS = {
  'meta/workflow.yaml': workflow('meta', { fragments: { rules: { tone: ['Be brief.', 'Be kind.'] } } }),
  'meta/activities/00-greet.yaml': activity('greet'),
  'meta/resources/bootstrap-protocol.md': '---\nname: bootstrap\n---\n# Begin\nCall start_session.\n',
  'meta/techniques/conduct.md': technique(
    'Behave.',
    '## Rules\n### care-one\nMind the ink.\n### care-two\nMind the paper.\n### other\nUnlisted.\n',
  ),
  'meta/techniques/workflow-engine/activity-worker.md': technique('Work as told.'),
  'meta/techniques/workflow-engine/dispatch-activity.md': technique('Send a worker.'),
  'meta/techniques/count.md': technique(
    'Count pages.',
    '## Outputs\n### page_count\nHow many.\n### draft_pages\nThe pages.\n',
  ),

  'press/workflow.yaml': workflow('press', PRESS_FILE),
  'press/activities/01-draft.yaml': activity('draft', {
    steps: [
      use('write'),
      use('count'),
      use('copy::spell', { id: 'rush', when: 'is_urgent' }),
      { kind: 'checkpoint', id: 'too-long', ref: 'length', condition: is('page_count', 10, '>') },
    ],
    transitions: [{ to: 'proof', isDefault: true }],
  }),
  'press/activities/02-proof.yaml': activity('proof', {
    steps: [
      {
        ...{
          kind: 'loop',
          id: 'each-page',
          loopType: 'forEach',
          variable: 'current_page',
          over: 'draft_pages',
          maxIterations: 2,
        },
        steps: [
          use({ name: 'copy::spell', inputs: { page_text: '{current_page}' }, outputs: { typo_report: 'page_typos' } }),
          checkpoint('accept', [
            option('keep', { setVariable: { edits_kept: true, kept_page: '{current_page}' } }),
            option('stop', { transitionTo: '__terminal__' }),
          ]),
        ],
      },
    ],
    decisions: [
      {
        id: 'risk',
        name: 'Risk',
        branches: [
          { id: 'risky', label: 'Risky', condition: is('needs_lawyer', true), transitionTo: 'legal' },
          { id: 'safe', label: 'Safe', isDefault: true },
        ],
      },
    ],
    transitions: [
      { to: 'draft', isDefault: true },
      { to: 'print', condition: is('edits_kept', true) },
    ],
    triggers: [{ workflow: 'shop', passContext: ['page_count'] }],
  }),
  'press/activities/03-legal.yaml': activity('legal', {
    steps: [
      checkpoint('approve', [option('yes', { setVariable: { is_approved: true } }), option('no')], {
        answeredBy: 'person',
        defaultOption: 'yes',
        autoAdvanceMs: 0,
      }),
    ],
    transitions: [
      { to: 'print', condition: is('is_approved', true) },
      { to: 'draft', isDefault: true },
    ],
  }),
  'press/activities/README.md': 'Not a definition.',
  'press/techniques/TECHNIQUE.md': technique(
    'Shared.',
    '## Inputs\n### house_name\nThe publisher.\n## Protocol\n### Initial\n- Wash hands.\n### Final\n- Tidy up.\n## Rules\n### quotes\nStraight quotes.\n### dashes\nShort dashes.\n',
  ),
  'press/techniques/write.md': technique('The standalone, which the group named after the activity beats.'),
  'press/techniques/draft/write.md': technique(
    'Write the draft.',
    '## Protocol\nFollow the [guide](../../resources/style.md).\n',
  ),
  'press/techniques/copy/TECHNIQUE.md': technique('Copy editing.', '## Rules\n### quotes\nCurly quotes.\n'),
  'press/techniques/copy/spell.md': technique(
    'Find misspellings.',
    '## inputs\n### page_text\n(optional) The text.\n### locale_code\nDictionary.\n#### default\n`en-GB`\n' +
      '## Outputs\n### typo_report\n#### artifact\n`typos.json`\n#### audience\n`agent`\n' +
      '## Protocol\n### 1. Scan\n- Mind the [rules](../../resources/style.md#spelling--grammar).\n  - And names.\n',
  ),
  'press/resources/style.md': `---\nname: house-style\n---\n# Style\nPlain.\n## Spelling & grammar\n${'Use -ise. '.repeat(20)}\n\`\`\`\n## Not a heading\n\`\`\`\n### Names\nAs given.\n## Layout\nWide margins.\n`,

  'shop/workflow.yml': workflow('shop', {
    initialActivity: 'print',
    variables: [{ name: 'page_count', type: 'number' }],
  }),
  'shop/activities/07-print.yaml': activity('print', { steps: [use('ink')], transitions: [{ to: 'complete' }] }),
  'shop/activities/08-complete.yaml': activity('complete'),
  'shop/techniques/ink.md': technique('Ink the plates.'),
};
