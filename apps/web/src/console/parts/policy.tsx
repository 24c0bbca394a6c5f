import type { PolicyView, ProjectDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Ask, type Fields, useAction } from '../../shared/actions.js';
import { Card, Field, Notice, Problem } from '../../shared/elements.js';
import { route } from '../api.js';
import { change } from '../live.js';

const LISTS = [
  ['allow_commands', 'Allow'],
  ['ask_commands', 'Ask about'],
  ['deny_commands', 'Refuse'],
] as const;

export function Policy({ project, mayChange }: { project: ProjectDetail; mayChange: boolean }): JSX.Element {
  const { key, policy, policy_in_force: inForce, sandboxed } = project;
  const { problem, run } = useAction();
  const save = (changes: Partial<PolicyView>): Promise<unknown> =>
    change('PATCH', route`console/projects/${key}/policy`, changes);
  const set = (changes: Partial<PolicyView>): void => run(() => save(changes));
  const rule = (label: string, name: 'edits' | 'commands'): JSX.Element => (
    <Field label={label}>
      <select value={policy[name]} onChange={({ currentTarget }) => set({ [name]: currentTarget.value })}>
        <option value="auto">Allow</option>
        <option value="ask">Ask a person each time</option>
        <option value="deny">Refuse</option>
      </select>
    </Field>
  );
  return (
    <Card title="What agents may do">
      <fieldset class="pad stack" disabled={!mayChange}>
        {rule('Edit files', 'edits')}
        {rule('Run commands and checks', 'commands')}
        <Prefixes policy={policy} save={save} />
        <label class="choice">
          <input
            type="checkbox"
            checked={policy.second_person}
            onChange={({ currentTarget }) => set({ second_person: currentTarget.checked })}
          />
          <span>
            Require a second person<span class="quiet"> to approve calls and accept work</span>
          </span>
        </label>
        <Problem of={problem} />
        <Overlap policy={policy} inForce={inForce} />
        {!sandboxed && (inForce.commands !== 'deny' || policy.allow_commands) && (
          <Notice tone="warn">
            This runner has no sandbox. A command can do anything that its account can, edits included.
          </Notice>
        )}
      </fieldset>
    </Card>
  );
}

function Overlap({ policy, inForce }: { policy: PolicyView; inForce: PolicyView }): JSX.Element | null {
  const stricter = [
    ...(['edits', 'commands'] as const).map(
      (name) =>
        policy[name] !== inForce[name] && (
          <li>
            {inForce[name] === 'ask' ? 'Ask about' : 'Refuse'} {name}
          </li>
        ),
    ),
    ...LISTS.map(
      ([name, label]) =>
        inForce[name] && (
          <li>
            {label}: <code>{inForce[name].join(', ')}</code>
          </li>
        ),
    ),
    policy.second_person !== inForce.second_person && <li>Require a second person</li>,
  ].filter(Boolean);
  if (stricter.length === 0) return null;
  return (
    <Notice>
      A project whose folder overlaps this one has rules that apply here too.
      <ul class="small">{stricter}</ul>
    </Notice>
  );
}

interface PrefixesProps {
  policy: PolicyView;
  save: (changes: Partial<PolicyView>) => Promise<unknown>;
}

function Prefixes({ policy, save }: PrefixesProps): JSX.Element {
  const linesOf = (text: string): string[] =>
    text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  const act = (fields: Fields): Promise<unknown> =>
    save(Object.fromEntries(LISTS.map(([name]) => [name, linesOf(fields.text(name))])));
  return (
    <>
      {LISTS.map(
        ([name, label]) =>
          policy[name] && (
            <p key={name} class="small">
              {label}: <code>{policy[name].join(', ')}</code>
            </p>
          ),
      )}
      <div>
        <Ask label="Rules by prefix" title="Commands with a rule of their own" confirm="Save" act={act}>
          <p class="quiet">
            Give the first words of a command, such as <code>npm test</code>, one on each line.
          </p>
          {LISTS.map(([name, label]) => (
            <Field key={name} label={label}>
              <textarea name={name} spellcheck={false} defaultValue={policy[name]?.join('\n')} />
            </Field>
          ))}
        </Ask>
      </div>
    </>
  );
}
