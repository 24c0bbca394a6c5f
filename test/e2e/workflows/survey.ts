import { stringify } from 'yaml';
import { activity, checkpoint, option, technique, use, workflow } from './press.js';

export const DONE = { exits: [{ id: 'done' }] };
const at = 'field/survey';

/** The present format, in a nested folder: plan > (lint, and probe for each site) > report. */
export const SURVEY = {
  [`${at}/workflow.yaml`]: workflow('survey', {
    initialActivity: 'plan',
    graph: {
      plan: {
        planned: ['lint', { activity: 'probe', over: 'survey_sites', variable: 'one_site', maxInstances: 3 }],
        skimmed: 'report',
        dropped: '__terminal__',
      },
      lint: { done: 'report' },
      probe: { done: 'report' },
      report: { clean: '__terminal__', dirty: 'plan' },
    },
  }),
  [`${at}/activities/1-plan.yaml`]: activity('plan', {
    variables: {
      writes: [
        { name: 'survey_depth', type: 'string', values: ['deep', 'skim'], defaultValue: 'deep' },
        { name: 'survey_sites', type: 'array' },
      ],
    },
    steps: [
      use('list-sites'),
      checkpoint('scope', [option('all'), option('little', { exit: 'skimmed' }), option('none', { exit: 'dropped' })]),
      checkpoint('notice', [option('ok')]),
    ],
    exits: [
      { id: 'planned', isDefault: true },
      { id: 'skimmed', when: 'survey_depth == skim' },
      { id: 'dropped', immediate: true },
    ],
  }),
  [`${at}/activities/2-lint.yaml`]: activity('lint', {
    variables: { writes: [{ name: 'is_clean', type: 'boolean', defaultValue: false }] },
    steps: [{ kind: 'action', id: 'lint', actions: [{ action: 'set', target: 'is_clean' }] }],
    ...DONE,
  }),
  [`${at}/activities/3-probe.yaml`]: activity('probe', {
    variables: { reads: ['one_site'], writes: [{ name: 'site_size', type: 'number' }] },
    steps: [
      {
        kind: 'routine',
        id: 'sizing',
        routine: 'size-up',
        with: { the_path: '{one_site}' },
        outputs: { the_size: 'site_size' },
      },
    ],
    ...DONE,
  }),
  [`${at}/activities/4-report.yaml`]: activity('report', {
    variables: { reads: ['lint_outputs', 'probe_outputs'] },
    steps: [{ kind: 'action', id: 'tell', actions: [{ action: 'message', message: 'Found {probe_outputs}' }] }],
    exits: [
      { id: 'clean', when: 'lint_outputs.0.result.is_clean' },
      { id: 'dirty', isDefault: true },
    ],
  }),
  [`${at}/routines/size-up.yaml`]: stringify({
    ...{ id: 'size-up', version: '1.0.0', name: 'Size up' },
    ...{ inputs: [{ id: 'the_path' }], outputs: [{ id: 'the_size', type: 'number' }] },
    steps: [
      {
        ...{ kind: 'loop', id: 'until-known', loopType: 'doWhile', maxIterations: 3 },
        continueWhile: { type: 'simple', variable: 'the_size', operator: '<', value: 0 },
        steps: [use('measure')],
      },
    ],
  }),
  [`${at}/techniques/list-sites.md`]: technique('List them.', '## Outputs\n### survey_sites\n### survey_depth\n'),
  [`${at}/techniques/measure.md`]: technique('Measure it.', '## Inputs\n### the_path\n## Outputs\n### the_size\n'),
};
