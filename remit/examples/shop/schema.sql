-- Several workers may find the tables missing at the same moment.
select pg_advisory_xact_lock(hashtext('shop'));

create schema if not exists shop;
create table if not exists shop.orders (
    id text primary key,
    customer text not null,
    status text not null check (status in ('packing', 'shipped', 'cancelled')),
    paid_cents integer not null
);
create table if not exists shop.lines (
    order_id text references shop.orders,
    sku text,
    quantity integer not null,
    cents_each integer not null,
    primary key (order_id, sku)
);
-- The primary key is what makes a change of stock safe to send twice.
create table if not exists shop.stock_moves (idempotency_key text primary key, sku text not null, change integer not null);

insert into shop.orders values
    ('ORD-2041', 'C-9931', 'shipped', 8400),
    ('ORD-2042', 'C-9931', 'shipped', 5000),
    ('ORD-2043', 'C-9931', 'shipped', 3600),
    ('ORD-2044', 'C-9931', 'packing', 4300),
    ('ORD-2045', 'C-9931', 'shipped', 49800),
    ('ORD-3001', 'C-1207', 'packing', 1800)
on conflict do nothing;
insert into shop.lines values
    ('ORD-2041', 'KETTLE', 1, 4200),
    ('ORD-2042', 'TEAPOT', 1, 2500),
    ('ORD-2043', 'MUG', 2, 900),
    ('ORD-2044', 'MUG', 2, 900),
    ('ORD-2044', 'TEAPOT', 1, 2500),
    ('ORD-2045', 'GRINDER', 1, 24900),
    ('ORD-3001', 'MUG', 2, 900)
on conflict do nothing;
