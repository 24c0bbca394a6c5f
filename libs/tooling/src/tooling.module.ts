import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ActivityFeed } from './activity-feed.js';
import { ToolRegistry } from './catalogue/tool-registry.js';
import { CallExtensions } from './invocation/call-extensions.js';
import { CallTargets } from './invocation/call-targets.js';
import { Idempotency } from './invocation/idempotency.js';
import { IdempotencyRecord } from './invocation/idempotency-record.entity.js';
import { ToolInvoker } from './invocation/tool-invoker.js';
import { RefExpiry } from './refs/ref-expiry.js';
import { RefFloor } from './refs/ref-floor.js';
import { ShortRef } from './refs/short-ref.entity.js';
import { ShortRefs } from './refs/short-refs.js';
import { CallRuntimeTool } from './tools/call-runtime-tool.tool.js';
import { ReadToolManifest } from './tools/read-tool-manifest.tool.js';

@Module({
  imports: [DiscoveryModule, TypeOrmModule.forFeature([IdempotencyRecord, ShortRef])],
  providers: [
    ActivityFeed,
    ToolRegistry,
    ToolInvoker,
    CallTargets,
    CallExtensions,
    Idempotency,
    ShortRefs,
    RefExpiry,
    RefFloor,
    CallRuntimeTool,
    ReadToolManifest,
  ],
  exports: [ActivityFeed, ToolRegistry, ToolInvoker, ShortRefs, RefExpiry],
})
export class ToolingModule {}
