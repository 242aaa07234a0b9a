% Octave's answers, checked by residuals. Run it with the library preloaded and GABBRO_LOG_FILE set.
1;

% Also, that the library served the routine since the last check.
function expect(routine, actual, expected)
  assert(norm(actual - expected, "fro") < 300 * eps(class(actual)) * norm(expected, "fro"), routine);
  log = getenv("GABBRO_LOG_FILE");
  assert(!isempty(regexp(fileread(log), [routine '_ size=\S+ path=served'], "once")), [routine " was not served"]);
  fclose(fopen(log, "w"));
end

n = 100;
randn("state", 1);
for precision = {"single", "double"}
  for unit = [0, 1i]
    random = @(rows, cols) cast(randn(rows, cols) + unit * randn(rows, cols), precision{1}) / sqrt(rows);
    A = random(n, n) + 4 * circshift(eye(n), 3);
    H = A * A';
    X = random(n, 40);
    tall = random(3 * n, n);

    expect("getrs", A \ (A * X), X);
    expect("getrs", (X' * A) / A, X');
    expect("potrs", H \ (H * X), X);
    expect("getri", inv(A) * A, eye(n));
    expect("potri", cholinv(H) * H, eye(n));
    expect("trtri", inv(triu(H)) * triu(H), eye(n));
    [L, U, P] = lu(tall);
    expect("getrf", L * U, P * tall);
    [Q, R] = qr(tall);
    expect("gqr", [Q * R; Q(:, 1:n)' * Q(:, 1:n)], [tall; eye(n)]);
    expect("geqrf", tall \ (tall * X), X);
    H(60, 60) = -1;
    [R, failed] = chol(H);
    assert(failed, 60);
    expect("potrf", R' * R, H(1:59, 1:59));
  end
end
printf("Octave %s is right\n", version());
