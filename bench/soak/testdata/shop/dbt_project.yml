name: shop
on-run-start: create table if not exists builds (stamp varchar)
on-run-end: delete from builds
