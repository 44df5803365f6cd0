create table customer (id bigint primary key, name varchar(100) not null);
create table purchase (
  id bigint primary key,
  customer_id bigint not null references customer,
  product_id bigint not null
);
create table shipment (
  id bigint primary key,
  purchase_id bigint not null references purchase,
  carrier varchar(100) not null
);
create table review (id bigint primary key, product_id bigint not null, stars int not null);
