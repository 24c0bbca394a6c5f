import { AuditModule } from '@farhand/audit';
import { IdentityModule } from '@farhand/identity';
import { PoliciesModule } from '@farhand/policies';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { SessionsModule } from '@farhand/sessions';
import { ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Acceptance } from './decisions/acceptance.js';
import { Decision } from './decisions/decision.entity.js';
import { Decisions } from './decisions/decisions.js';
import { ReviewRequest } from './decisions/review-request.entity.js';
import { Reviewers } from './decisions/reviewers.js';
import { DiffReader } from './diff-reader.js';
import { ReviewEvidence } from './review-evidence.js';
import { ReviewExpiry } from './review-expiry.js';
import { SealedDiff } from './sealed-diff.entity.js';
import { SealedDiffs } from './sealed-diffs.js';
import { SessionLeaks } from './session-leaks.js';
import { SessionReview } from './session-review.entity.js';
import { GitDiffHunks } from './tools/git-diff-hunks.tool.js';
import { GitStatus } from './tools/git-status.tool.js';
import { ReviewChanges } from './tools/review-changes.tool.js';
import { ShowChanges } from './tools/show-changes.tool.js';
import { WorkspaceHygieneCheck } from './tools/workspace-hygiene-check.tool.js';

@Module({
  imports: [
    TypeOrmModule.forFeature([Decision, ReviewRequest, SessionReview, SealedDiff]),
    AuditModule,
    IdentityModule,
    PoliciesModule,
    ProjectsModule,
    RunnersModule,
    SessionsModule,
    ToolingModule,
  ],
  providers: [
    SessionLeaks,
    Acceptance,
    Decisions,
    Reviewers,
    ReviewEvidence,
    ReviewExpiry,
    SealedDiffs,
    DiffReader,
    GitStatus,
    ShowChanges,
    GitDiffHunks,
    ReviewChanges,
    WorkspaceHygieneCheck,
  ],
  exports: [SessionLeaks, Acceptance, Decisions, Reviewers, ReviewEvidence, SealedDiffs],
})
export class ReviewModule {}
