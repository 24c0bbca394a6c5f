import { DomainError, clip } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { closest } from 'fastest-levenshtein';
import { CATEGORIES, DeclaredTool, type Suite, type ToolHandler } from '../declaration/tool.js';
import { RegisteredTool } from './registered-tool.js';
import { counterpartOf } from './synonyms.js';

export type { RegisteredTool };

/** Every provider that carries `@Tool`, by name and by alias. */
@Injectable()
export class ToolRegistry implements OnModuleInit {
  private readonly byName: Record<Suite, Map<string, RegisteredTool>> = { coding: new Map(), workflows: new Map() };
  private readonly tools: RegisteredTool[] = [];

  constructor(private readonly discovery: DiscoveryService) {}

  onModuleInit(): void {
    for (const provider of this.discovery.getProviders({ metadataKey: DeclaredTool.KEY })) {
      const spec = this.discovery.getMetadataByDecorator(DeclaredTool, provider);
      if (!spec) continue;
      const tool = new RegisteredTool(spec, provider.instance as ToolHandler);
      const byName = this.byName[spec.suite ?? 'coding'];
      this.tools.push(tool);
      for (const name of [spec.name, ...(spec.aliases ?? [])]) {
        if (byName.has(name)) throw new Error(`Two tools are declared as ${name}.`);
        byName.set(name, tool);
      }
    }
    // A steady order keeps a host's prompt cache warm.
    const rank = ({ spec }: RegisteredTool): number => CATEGORIES.indexOf(spec.category);
    this.tools.sort((a, b) => rank(a) - rank(b) || (a.spec.name < b.spec.name ? -1 : 1));
  }

  all(suite: Suite = 'coding'): readonly RegisteredTool[] {
    return this.tools.filter(({ spec }) => (spec.suite ?? 'coding') === suite);
  }

  get(name: string, suite: Suite = 'coding'): RegisteredTool {
    const tool = this.byName[suite].get(name);
    if (tool) return tool;
    const shown = clip(name, 80);
    const nearest =
      (suite === 'coding' ? counterpartOf(shown.toLowerCase()) : undefined) ??
      closest(shown.toLowerCase(), [...this.byName[suite].keys()]);
    throw new DomainError(
      'unknown_tool',
      `There is no tool ${JSON.stringify(shown)}.`,
      `The nearest is ${nearest}; ${suite === 'coding' ? 'read_tool_manifest' : 'tools/list'} lists them all.`,
    );
  }
}
