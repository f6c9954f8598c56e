"""The typed records that modes return and views show. They hold plain values, so they can cross between processes."""
