create table city (id int primary key, name varchar(20));
insert into city values (1, 'Oslo'), (2, 'Lima'), (3, 'Pune');
