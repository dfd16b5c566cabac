-- Daily active users.
SELECT CAST(happened AS DATE) AS day, count(DISTINCT user_id) AS users FROM events GROUP BY 1 ORDER BY 1;

-- Monthly revenue and its growth.
SELECT month, revenue, revenue - lag(revenue) OVER (ORDER BY month) AS growth
FROM (SELECT date_trunc('month', placed) AS month, sum(amount) AS revenue FROM orders WHERE status IN ('paid', 'shipped') GROUP BY 1)
ORDER BY month;

-- A funnel whose steps must come in order.
SELECT count(viewed) AS viewed, count(*) FILTER (WHERE carted > viewed) AS carted,
    count(*) FILTER (WHERE carted > viewed AND bought > carted) AS bought
FROM (SELECT user_id, min(CASE WHEN kind = 'view' THEN happened END) AS viewed, min(CASE WHEN kind = 'cart' THEN happened END) AS carted,
        min(CASE WHEN kind = 'purchase' THEN happened END) AS bought
    FROM events GROUP BY user_id);

-- Retention by monthly cohort.
SELECT date_trunc('month', u.signed_up) AS cohort, date_diff('month', u.signed_up, CAST(e.happened AS DATE)) AS age,
    count(DISTINCT e.user_id) AS users
FROM events e JOIN users u USING (user_id) WHERE e.happened >= u.signed_up GROUP BY 1, 2 ORDER BY 1, 2;

-- Latency percentiles.
SELECT device, median(latency_ms) AS p50, quantile_cont(latency_ms, 0.95) AS p95 FROM events GROUP BY device ORDER BY device;

-- The three best products of each category.
SELECT category, title, revenue FROM (
    SELECT p.category, p.title, sum(o.amount) AS revenue, row_number() OVER (PARTITION BY p.category ORDER BY sum(o.amount) DESC, p.title) AS place
    FROM orders o JOIN products p USING (product_id) GROUP BY p.category, p.title)
WHERE place <= 3 ORDER BY category, revenue DESC, title;

-- Visits, which a pause of half an hour ends.
SELECT count(*) FILTER (WHERE before IS NULL OR happened - before > INTERVAL 30 MINUTE) AS visits
FROM (SELECT happened, lag(happened) OVER (PARTITION BY user_id ORDER BY happened) AS before FROM events);

-- The state of each user's latest order.
SELECT status, count(*) AS users FROM (
    SELECT status, row_number() OVER (PARTITION BY user_id ORDER BY placed DESC, order_id DESC) AS n FROM orders)
WHERE n = 1 GROUP BY status ORDER BY status;

-- Errors by the hour, in one week.
SELECT date_trunc('hour', happened) AS hour, count(*) AS requests, avg(CASE WHEN code >= 500 THEN 1.0 ELSE 0.0 END) AS failing
FROM events WHERE happened >= TIMESTAMP '2024-03-04' AND happened < TIMESTAMP '2024-03-11' GROUP BY 1 ORDER BY 1;

-- Sections of the site, from the path.
SELECT split_part(path, '/', 2) AS section, count(*) AS views, count(DISTINCT session) AS sessions FROM events GROUP BY 1 ORDER BY 1;

-- Sources of traffic, from the query string.
SELECT regexp_extract(path, 'utm_source=([a-z0-9]+)', 1) AS source, count(*) AS visits
FROM events WHERE path LIKE '%utm_source=%' GROUP BY 1 ORDER BY 2 DESC, 1;

-- Users who have never ordered.
SELECT plan, count(*) AS users FROM users u WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.user_id = u.user_id AND o.status <> 'cancelled')
GROUP BY plan ORDER BY plan;

-- Segments by recency and by spending.
SELECT recent, generous, count(*) AS users, sum(spent) AS spent FROM (
    SELECT ntile(5) OVER (ORDER BY last_order, user_id) AS recent, ntile(5) OVER (ORDER BY spent, user_id) AS generous, spent
    FROM (SELECT user_id, max(placed) AS last_order, sum(amount) AS spent FROM orders GROUP BY user_id))
GROUP BY 1, 2 ORDER BY 1, 2;

-- A moving average of a week, by country.
SELECT country, max(weekly) AS best FROM (
    SELECT country, avg(revenue) OVER (PARTITION BY country ORDER BY day ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS weekly
    FROM (SELECT u.country, CAST(o.placed AS DATE) AS day, sum(o.amount) AS revenue FROM orders o JOIN users u USING (user_id) GROUP BY 1, 2))
GROUP BY country ORDER BY country;

-- A histogram of order sizes.
SELECT floor(amount / 50) * 50 AS bucket, count(*) AS orders FROM orders GROUP BY 1 ORDER BY 1;

-- Bounce rate and length of sessions.
SELECT device, avg(CASE WHEN kinds = 0 THEN 1.0 ELSE 0.0 END) AS bounced, avg(seconds) AS seconds FROM (
    SELECT session, device, count(*) FILTER (WHERE kind <> 'view') AS kinds, date_diff('second', min(happened), max(happened)) AS seconds
    FROM events GROUP BY session, device)
GROUP BY device ORDER BY device;

-- Revenue by mail domain and campaign, with subtotals.
SELECT lower(split_part(u.email, '@', 2)) AS domain, coalesce(u.campaign, 'organic') AS campaign, sum(o.amount) AS revenue
FROM users u LEFT JOIN orders o ON o.user_id = u.user_id GROUP BY ROLLUP (1, 2) ORDER BY revenue DESC NULLS LAST, 1, 2 LIMIT 50;

-- Orders within a day of a search.
SELECT count(DISTINCT o.order_id) AS orders FROM orders o JOIN events e
    ON e.user_id = o.user_id AND e.kind = 'search' AND o.placed BETWEEN e.happened AND e.happened + INTERVAL 1 DAY;

-- A heat map of the week.
SELECT dayofweek(happened) AS weekday, hour(happened) AS hour, count(*) AS events, round(avg(latency_ms), 1) AS latency
FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- Months as text, with the share of refunds and the largest buyer.
SELECT strftime(placed, '%Y-%m') AS month, sum(amount) FILTER (WHERE status = 'refunded') / sum(amount) AS refunded,
    arg_max(user_id, amount * 10000000 + order_id) AS largest
FROM orders GROUP BY 1 ORDER BY 1;
