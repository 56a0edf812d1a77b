"""Databases, through SQLAlchemy: a query as a table of reports, and a table of radsift's own for answers."""

from radsift.core.extras import import_extra

import_extra("sqlalchemy", "sql", "A database")
