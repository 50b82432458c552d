"""The table of sellers' names. The first spelling that was stored stands for all the others."""

from sqlite3 import Connection

from offermatch.core.sellers import folded_name


def known(sql: Connection) -> dict[str, str]:
    """By folded name."""
    return dict(sql.execute("SELECT folded, name FROM sellers"))


def spelling(sql: Connection, seller: str) -> str:
    found = sql.execute("SELECT name FROM sellers WHERE folded = ?", (folded_name(seller),)).fetchone()
    return found[0] if found else seller


def registered(sql: Connection, seller: str) -> str:
    sql.execute("INSERT OR IGNORE INTO sellers VALUES (?, ?)", (folded_name(seller), seller))
    return spelling(sql, seller)
