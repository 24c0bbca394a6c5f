import { type ComponentType, render } from 'preact';
import { messageOf } from '../shared/actions.js';
import { Problem } from '../shared/elements.js';
import { type Selection, mount } from './host.js';

/** An App is never blank: it says that it is loading, and then why it could not. */
export function start(View: ComponentType<Selection>): void {
  const root = document.body.appendChild(document.createElement('main'));
  root.className = 'stack';
  render(
    <p class="quiet" role="status">
      Loading…
    </p>,
    root,
  );
  mount().then(
    (selection) => render(<View {...selection} />, root),
    (error: unknown) => render(<Problem of={messageOf(error)} />, root),
  );
}
