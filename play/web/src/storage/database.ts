/** This module reads and changes the rows of the browser's IndexedDB database of games. */

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { applied, type Change, COPY_MARK, type Row } from "./changes";

const [NAME, STORE] = ["ytrain", "games"] as const;

interface Schema extends DBSchema {
  games: { key: string; value: Row };
}

export class Database {
  private connection: Promise<IDBPDatabase<Schema>> | null = null;

  /** Returns the rows with these ids, or every row. */
  read(ids?: readonly string[]): Promise<Row[]> {
    return this.use(async (database) => {
      const { store } = database.transaction(STORE);
      const found = await Promise.all(ids?.map((id) => store.getAll(id)) ?? [store.getAll()]);
      return found.flat();
    });
  }

  /**
   * Applies the changes in one transaction, so that no other tab comes between reading a game and
   * writing it. Returns the latest state of every row that they concern.
   */
  write(changes: readonly Change[]): Promise<Row[]> {
    return this.use(async (database) => {
      const { store, done } = database.transaction(STORE, "readwrite");
      const work = async (): Promise<Row[]> => {
        const ids = [...new Set(changes.map(({ id }) => id))];
        const withCopies = ids.map((id) => IDBKeyRange.bound(id, `${id}${COPY_MARK}\uffff`));
        const found = await Promise.all(withCopies.map((range) => store.getAll(range)));
        const before = new Map(found.flat().map((row) => [row.id, row]));
        const written = applied(changes, (id) => before.get(id));
        await Promise.all([...written.values()].map((row) => store.put(row)));
        return [...new Map([...before, ...written]).values()];
      };
      const [rows] = await Promise.all([work(), done]);
      return rows;
    });
  }

  /** Runs a task on the database. After a failure, the next task opens a new connection. */
  private async use<Result>(
    task: (database: IDBPDatabase<Schema>) => Promise<Result>,
  ): Promise<Result> {
    try {
      this.connection ??= openDB<Schema>(NAME, 1, {
        upgrade: (database) => database.createObjectStore(STORE, { keyPath: "id" }),
        blocking: () => this.close(), // A newer version of the page needs to upgrade the database.
      });
      return await task(await this.connection);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private close(): void {
    this.connection?.then(
      (database) => database.close(),
      () => undefined,
    );
    this.connection = null;
  }
}
