/** The caller's options, arguments or body are wrong. The message names the cause, and nothing was changed. */
export class InvalidInputError extends Error {
  override readonly name = 'InvalidInputError';
}

/** The caller named a task, run or install that does not exist. */
export class NotFoundError extends Error {
  override readonly name = 'NotFoundError';
}

/** The request is well formed, but the present state does not allow it. */
export class ConflictError extends Error {
  override readonly name = 'ConflictError';
}

/** The database cannot be used by this process now. Nothing was changed. */
export class UnavailableError extends Error {
  override readonly name = 'UnavailableError';
}
