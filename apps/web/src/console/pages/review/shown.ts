import type { AuthorView, Review, RevisionDetail } from '@farhand/view-models';

/** The revision on the page. `base` is the session's route, and `url` the revision's. */
export interface Shown {
  session: string;
  title: string;
  base: string;
  url: string;
  review: Review;
  revision: RevisionDetail;
}

export const AUTHORS: Record<AuthorView, string> = {
  edit: "Agent's edit",
  command: "Agent's command",
  uncertain: 'Agent or someone else',
  mixed: 'Agent and someone else',
  another_session: 'Another session',
  someone_else: 'Someone else',
};

export function isDoubtful({ author }: { author?: AuthorView }): boolean {
  return author !== 'edit' && author !== 'command';
}
