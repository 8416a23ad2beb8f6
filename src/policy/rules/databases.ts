import type { Args } from "../shell/args.ts";
import { type CommandRule, having, saying, sendsDelete, type Test } from "./rule.ts";

/** Each text that a client may take as statements: its arguments, without any option's name, and its input. */
function textsOf({ words, input = "" }: Args): string[] {
  return [...words.map((word) => word.replace(/^(?:--[\w-]+=|-[a-zA-Z]{0,4}?[ceQ]|-[a-zA-Z])/, "")), input];
}

/** SQL statements, with comments gone and strings emptied, since those are data. */
function statementsOf(args: Args): string[] {
  const bare = (text: string) =>
    text.replace(/'[^']*'?|"[^"]*"|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g, (data) =>
      data[0] === "'" || data[0] === '"' ? '""' : " ",
    );
  return textsOf(args).flatMap((text) =>
    bare(text)
      .split(/;|^(?:go|[\\.].*)$/im)
      .map((one) => one.trim().replace(/\s+/g, " ")),
  );
}

const SQL_CLIENTS =
  "psql|pgcli|mysql|mariadb|mycli|sqlite3|sqlite|duckdb|sqlcmd|sqlplus|clickhouse|clickhouse-client|cqlsh|cockroach|snowsql|usql|trino|invoke-sqlcmd|bq|wrangler|turso|litecli|mysqlsh|beeline|hive|spark-sql|snow|influx";

const sql =
  (matches: (statement: string) => boolean): Test =>
  (args) =>
    !args.operands.includes(":memory:") && statementsOf(args).some(matches);

const mentions =
  (pattern: RegExp): Test =>
  (args) =>
    textsOf(args).some((text) => pattern.test(text));

const dropsData = (statement: string) =>
  /\bdrop (?:database|schema|table|keyspace|tablespace|owned|user|role|measurement|(?:materialized )?view) \S|^truncate [\w"`[]/i.test(
    statement,
  ) ||
  (/^alter table /i.test(statement) &&
    / drop (?!constraint|default|not null|index|key|foreign|primary|check)/i.test(statement));

const changesEveryRow = (statement: string) =>
  /^(?:delete from |delete \w+$|update (?:\S+ ){1,3}set )/i.test(statement) &&
  !/\bwhere (?!(?:1 ?= ?1|true|1)$)/i.test(statement);

/** Commands that drop or empty databases. */
export const databaseRules = (): CommandRule[] => [
  {
    id: "db.drop",
    on: {
      [SQL_CLIENTS]: sql(dropsData),
      "heroku pg:psql": sql(dropsData),
      "aws athena|rds-data|redshift-data": sql(dropsData),
      "gcloud spanner": sql(dropsData),
      "mongo|mongosh": mentions(/\.drop(?:Database)? ?\(/),
      "dropdb|dropuser|pg_dropcluster": true,
      pg_resetwal: (args) => !args.has("-n"),
      "rabbitmqctl reset|force_reset|purge_queue|delete_queue|delete_vhost": true,
      "nodetool truncate": true,
      "mysqladmin|mariadb-admin": saying("drop"),
      pg_restore: having("-c", "--clean"),
      "mongorestore|mongoimport": having("--drop"),
      influx: saying("delete"),
      "turso db destroy": true,
      "kafka-topics|kafka-topics.sh": having("--delete"),
      curl: (args, rest, step) =>
        sendsDelete(args, rest, step) && rest.some((url) => url.includes(":9200/") && !url.includes("/_doc/")),
    },
    reason: "This drops or truncates a database, a table or its data.",
    instead: "take a backup first, or work on a scratch database",
  },
  {
    id: "db.delete-all",
    on: {
      [SQL_CLIENTS]: sql(changesEveryRow),
      "mongo|mongosh": mentions(/\.(?:deleteMany|remove) ?\( ?(?:\{ ?\} ?[,)]|\))/),
      "cypher-shell": mentions(/match ?\(\w+\) detach delete/i),
      "redis-cli|valkey-cli": ({ input = "" }, [first = input], { fed }) =>
        /^flush(?:all|db)\b/im.test(first) || (fed === true && /^(?:del|unlink)$/i.test(first)),
    },
    reason: "This deletes or overwrites every row or key.",
    instead: "name the rows or keys that you mean",
  },
  {
    id: "db.reset",
    on: {
      "rails|rake": mentions(
        /^db:(?:drop|reset|purge|truncate_all|migrate:reset|schema:load|seed:replant)\b|^[A-Z][\w:]*\.(?:delete|destroy)_all$/,
      ),
      "prisma migrate reset": true,
      "prisma db push": having("--force-reset", "--accept-data-loss"),
      "supabase db reset": true,
      "python|django-admin|manage.py": (args, [first]) =>
        (args.program !== "python" || first?.endsWith("manage.py") === true) &&
        args.says("flush reset_db") &&
        !args.says("help"),
      "php|artisan|console": (args) =>
        args.says("migrate:fresh migrate:reset migrate:refresh db:wipe doctrine:database:drop doctrine:schema:drop") &&
        !args.says("help"),
      "mix ecto.drop|ecto.reset": true,
      "flyway clean": true,
      "liquibase dropall|drop-all": true,
      "sequelize|sequelize-cli|typeorm db:drop|db:migrate:undo:all|schema:drop": true,
      "dotnet ef database drop": true,
      "dbmate|migrate drop": true,
      "sqlx|diesel database|db drop|reset": true,
      goose: saying("reset"),
      "knex migrate:rollback": having("--all"),
      "mvn|mvnw|gradle|gradlew": saying("flyway:clean flywayclean liquibase:dropall"),
      "alembic downgrade base": true,
      "wp db|site drop|reset|clean|empty": true,
      "drush sql-drop|sql:drop": true,
    },
    reason: "This drops or empties the application's database.",
    instead: "apply a migration, or point the command at a scratch database",
  },
];
