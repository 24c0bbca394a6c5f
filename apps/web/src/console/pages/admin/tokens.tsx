import type { Me } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Heading } from '../../parts/layout.js';
import { Tokens } from '../../parts/tokens.js';

export function AllTokensPage({ me }: { me: Me }): JSX.Element {
  return (
    <>
      <Heading title="Tokens" about="For clients, runners and admins." />
      <Tokens area="admin" me={me} />
    </>
  );
}
