import type { AttentionItem, DateRef } from '../../protocol/attention.js';
import { colors, count, indent, plain, some } from './text.js';
import { showDate } from './time.js';

const BLOCKS_SHOWN = 3;

const place = ({ dagId, logicalDate, timezone }: DateRef) => `${dagId} ${showDate(logicalDate, timezone)}`;

function subjectOf({
  dagId,
  project,
  logicalDate,
  lastLogicalDate,
  timezone = 'UTC',
  count: dates = 0,
}: AttentionItem) {
  if (!dagId || !logicalDate || !lastLogicalDate) return dagId ?? `project ${project}`;
  const rest = dates > 1 ? ` to ${showDate(lastLogicalDate, timezone)} (${count(dates, 'date')})` : '';
  return place({ dagId, logicalDate, timezone }) + rest;
}

function formatItem(item: AttentionItem): string {
  const { kind, root, blocks, blockedRuns, blockedDags, action } = item;
  const paint = kind === 'failed' || kind === 'fault' ? colors.red : colors.yellow;
  const shown = blocks.slice(0, BLOCKS_SHOWN).map(place);
  const more = blockedRuns > shown.length ? ` and ${blockedRuns - shown.length} more` : '';
  const lines = [
    item.message,
    root && (root.dagId !== item.dagId || root.logicalDate !== item.logicalDate) && `Root: ${place(root)}`,
    blockedRuns > 0 && `Holds up ${count(blockedRuns, 'run')}: ${shown.join(', ')}${more}`,
    blockedRuns === 0 && blockedDags.length > 0 && `Holds up ${some(blockedDags)}`,
  ].flatMap((line) => (line ? plain(line) : []));
  if (action) lines.push(colors.cyan(plain(action.command)));
  const owner = item.owner ? colors.dim(`  ${plain(item.owner)}`) : '';
  return `${paint(kind)}  ${colors.bold(plain(subjectOf(item)))}${owner}\n${indent(lines.join('\n'))}`;
}

export const formatAttention = (items: AttentionItem[]): string =>
  items.length > 0 ? items.map(formatItem).join('\n\n') : 'Nothing needs attention.';
