const DEADLOCK = '40P01';

/** Two batches can lock the same rows in opposite order. PostgreSQL then undoes one, which is safe to repeat. */
export async function despiteDeadlock<T>(work: () => Promise<T>, tries = 3): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (tries <= 1 || (error as { code?: string }).code !== DEADLOCK) throw error;
    return despiteDeadlock(work, tries - 1);
  }
}
