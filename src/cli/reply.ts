export interface Reply {
  word: string;
  text?: string;
  budgetUsd?: number;
}

const BUDGET = /(?:^|\s)--budget[ =]\$?(\d*\.?\d+)(?=\s|$)/;

/** A line that was typed at a pause, such as `resume --budget 30 use the cache`. */
export function parseReply(typed: string): Reply {
  const budget = BUDGET.exec(typed)?.[1];
  const [, word = '', text] = /^\s*(\w*)[,:.]?(?:\s(.*))?$/s.exec(typed.replace(BUDGET, '')) ?? [];
  return {
    word: word.toLowerCase(),
    text: text?.trim() || undefined,
    budgetUsd: budget ? Number(budget) : undefined,
  };
}
