import { AuditModule } from '@farhand/audit';
import { IdentityModule } from '@farhand/identity';
import { JobsModule } from '@farhand/jobs';
import { PoliciesModule } from '@farhand/policies';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { SessionsModule } from '@farhand/sessions';
import { ToolingModule } from '@farhand/tooling';
import { ValidationModule } from '@farhand/validation';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Comments } from './comments/comments.js';
import { ReviewComment } from './comments/review-comment.entity.js';
import { ReadChangedFileDiff } from './compat/read-changed-file-diff.tool.js';
import { Acceptance } from './decisions/acceptance.js';
import { Decision } from './decisions/decision.entity.js';
import { Decisions } from './decisions/decisions.js';
import { ReviewRequest } from './decisions/review-request.entity.js';
import { Reviewers } from './decisions/reviewers.js';
import { CommitEvidence } from './delivery/commit-evidence.js';
import { DeliveryWorker } from './delivery/delivery-worker.js';
import { Deliveries } from './delivery/deliveries.js';
import { Delivery } from './delivery/delivery.entity.js';
import { Signer } from './delivery/signer.js';
import { StatementKeyController } from './delivery/statement-key.controller.js';
import { StatementKey } from './delivery/statement-key.entity.js';
import { DiffReader } from './diff-reader.js';
import { GitCommands } from './git-commands.js';
import { ReviewEvidence } from './review-evidence.js';
import { ReviewExpiry } from './review-expiry.js';
import { RevisionReader } from './revisions/revision-reader.js';
import { RevisionText } from './revisions/revision-text.entity.js';
import { RevisionTexts } from './revisions/revision-texts.js';
import { Revision } from './revisions/revision.entity.js';
import { Revisions } from './revisions/revisions.js';
import { Screenshot } from './revisions/screenshot.entity.js';
import { Screenshots } from './revisions/screenshots.js';
import { SealedPages } from './revisions/sealed-pages.js';
import { SessionLeaks } from './session-leaks.js';
import { SessionReview } from './session-review.entity.js';
import { CommitGitPaths } from './tools/commit-git-paths.tool.js';
import { GitDiffHunks } from './tools/git-diff-hunks.tool.js';
import { GitStatus } from './tools/git-status.tool.js';
import { ReadGitLog } from './tools/read-git-log.tool.js';
import { ReadGitReviewSummary } from './tools/read-git-review-summary.tool.js';
import { RestoreGitPaths } from './tools/restore-git-paths.tool.js';
import { ReviewChanges } from './tools/review-changes.tool.js';
import { ShowChanges } from './tools/show-changes.tool.js';
import { WorkspaceHygieneCheck } from './tools/workspace-hygiene-check.tool.js';

@Module({
  imports: [
    TypeOrmModule.forFeature([
      Decision,
      Delivery,
      ReviewComment,
      ReviewRequest,
      Revision,
      RevisionText,
      Screenshot,
      SessionReview,
      StatementKey,
    ]),
    AuditModule,
    IdentityModule,
    JobsModule,
    PoliciesModule,
    ProjectsModule,
    RunnersModule,
    SessionsModule,
    ToolingModule,
    ValidationModule,
  ],
  controllers: [StatementKeyController],
  providers: [
    SessionLeaks,
    Acceptance,
    Decisions,
    Reviewers,
    ReviewEvidence,
    ReviewExpiry,
    Revisions,
    RevisionTexts,
    RevisionReader,
    Screenshots,
    SealedPages,
    Comments,
    Deliveries,
    CommitEvidence,
    DeliveryWorker,
    Signer,
    DiffReader,
    GitStatus,
    ReadGitLog,
    ShowChanges,
    GitDiffHunks,
    ReviewChanges,
    WorkspaceHygieneCheck,
    ReadGitReviewSummary,
    ReadChangedFileDiff,
    GitCommands,
    CommitGitPaths,
    RestoreGitPaths,
  ],
  exports: [
    DiffReader,
    SessionLeaks,
    Acceptance,
    Decisions,
    Reviewers,
    ReviewEvidence,
    Revisions,
    RevisionTexts,
    RevisionReader,
    Screenshots,
    SealedPages,
    Comments,
    Deliveries,
    DeliveryWorker,
  ],
})
export class ReviewModule {}
