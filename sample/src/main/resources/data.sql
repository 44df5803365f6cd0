insert into customer select x, 'Customer ' || x from system_range(1, 50);
insert into purchase select x, x, 100 + x from system_range(1, 50);
-- Purchases 1 to 20 have two shipments, 21 to 40 one, and the rest none.
insert into shipment select x, mod(x - 1, 40) + 1, 'Carrier ' || x from system_range(1, 60);
-- Products 101 to 130 have two reviews, and the rest none.
insert into review select x, 101 + mod(x - 1, 30), mod(x, 4) + 1 from system_range(1, 60);
