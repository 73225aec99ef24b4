/** Trying again cannot help until a person acts. The message names the cause and what to do. */
export class FinalError extends Error {
  override name = 'FinalError';
}

/** What the user typed or wrote is wrong. The CLI exits with 2. */
export class InputError extends FinalError {
  override name = 'InputError';
}

/** A passing fault, where the other side said how long to wait. Any other error is retried with back-off. */
export class RetryLaterError extends Error {
  override name = 'RetryLaterError';

  constructor(
    message: string,
    readonly delayMs: number,
    /** After this many of its kind, the matter goes to a person. */
    readonly patience = 30,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error
    ? String(error.message)
    : String(error);
}

/** The model's key is missing or rejected. */
export class KeyError extends FinalError {
  override name = 'KeyError';
}

/** The provider wants to be paid, or its own limit on spending is reached. */
export class BillingError extends FinalError {
  override name = 'BillingError';
}

/** One agent's sandbox was too small. */
export class OutOfMemoryError extends RetryLaterError {
  override name = 'OutOfMemoryError';
}

/** Whether an error of this name would meet any other agent too. */
export function stopsEveryAgent(name?: string | null): boolean {
  return /(Budget|Key|Billing|RetryLater)Error$/.test(name ?? '');
}

export class TurnLimitError extends FinalError {
  override name = 'TurnLimitError';
}

/** The run's money is spent. */
export class BudgetError extends FinalError {
  override name = 'BudgetError';
}

/** The day's money is spent, which mends itself at midnight. */
export class DailyBudgetError extends FinalError {
  override name = 'DailyBudgetError';

  constructor(
    message: string,
    readonly liftsInMs: number,
  ) {
    super(message);
  }
}
