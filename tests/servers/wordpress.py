"""Debian's WordPress, on MariaDB and PHP's own server."""

import getpass
import json
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.conftest import need
from tests.servers import free_port, listening

SOURCE = Path("/usr/share/wordpress")
THEME = Path("/var/lib/wordpress/wp-content/themes/twentytwentythree")

CONFIG = """<?php
define('DB_NAME', 'test'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', '127.0.0.1:%d'); define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '%s'); define('WP_SITEURL', WP_HOME);
define('WP_HTTP_BLOCK_EXTERNAL', true); define('DISABLE_WP_CRON', true);
$table_prefix = 'wp_';
if (!defined('ABSPATH')) define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
"""
# Logs the size of each response, and can close the REST interface as security plug-ins do.
PLUGIN = """<?php
if (PHP_SAPI == 'cli-server') ob_start(function ($sent) {
    file_put_contents(ABSPATH . 'sent.log', strlen($sent) . " $_SERVER[REQUEST_URI]\\n", FILE_APPEND);
    return $sent;
});
add_filter('rest_authentication_errors', fn ($error) =>
    get_option('rest_closed') ? new WP_Error('closed', 'Closed', ['status' => 401]) : $error);
"""
INSTALL = """
function wp_new_blog_notification() {}
require_once ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Notes', 'admin', 'admin@example.com', true, '', 'secret');
wp_delete_post(1, true);
$wp_rewrite->set_permalink_structure('/%year%/%postname%/');
flush_rewrite_rules(false);
update_option('page_comments', 1);
update_option('comments_per_page', 10);
"""


@dataclass
class WordPress:
    root: Path
    url: str

    def php(self, code, data=None, before=""):
        script = (
            f"<?php {before} require 'wp-load.php'; $data = json_decode($argv[1], true); {code}"
        )
        (self.root / "task.php").write_text(script)
        command = ["php", "-d", "display_errors=stderr", "task.php", json.dumps(data)]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=True)
        return json.loads(done.stdout or "null")

    def add_story(self, title):
        """Its id and its URL."""
        text = "The council approved the plan on Monday, according to a spokesperson. " * 5
        return self.php(
            "$id = wp_insert_post($data + ['post_status' => 'publish']);"
            "echo json_encode([$id, get_permalink($id)]);",
            {"post_title": title, "post_content": text},
        )

    def add_comments(self, story, comments):
        """Their ids. A comment's `parent` is an index in the list; `parent_id` an id."""
        return self.php(
            """$ids = [];
            foreach ($data['comments'] as $c) $ids[] = wp_insert_comment([
                'comment_post_ID' => $data['story'], 'comment_author' => $c['author'],
                'comment_content' => $c['text'], 'comment_date' => $c['date'],
                'comment_parent' => isset($c['parent']) ? $ids[$c['parent']] : $c['parent_id'] ?? 0,
            ]);
            echo json_encode($ids);""",
            {
                "story": story,
                "comments": [c | {"date": f"{c['date']:%Y-%m-%d %H:%M:%S}"} for c in comments],
            },
        )

    def take_log(self):
        """The size and path of each response since the last call."""
        log = self.root / "sent.log"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [(int(size), path) for size, path in map(str.split, lines)]


@contextmanager
def running(folder):
    server = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    need(
        server and shutil.which("php") and THEME.is_dir(),
        "Debian's wordpress, mariadb-server, php-cli",
    )
    root, data = folder / "site", folder / "data"
    shutil.copytree(
        SOURCE, root, ignore_dangling_symlinks=True, ignore=shutil.ignore_patterns(".htaccess")
    )
    shutil.copytree(THEME, root / "wp-content/themes" / THEME.name, dirs_exist_ok=True)
    database_port, port = free_port(), free_port()
    site = WordPress(root, f"http://127.0.0.1:{port}")
    (root / "wp-config.php").write_text(CONFIG % (database_port, site.url))
    own = ["--no-defaults", f"--datadir={data}", f"--user={getpass.getuser()}"]
    subprocess.run(["mariadb-install-db", *own], capture_output=True, check=True)
    options = [f"--port={database_port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
    options += ["--skip-grant-tables", "--innodb-flush-log-at-trx-commit=0"]
    with listening([server, *own, *options], database_port):
        site.php(INSTALL, before="define('WP_INSTALLING', true);")
        (root / "wp-content/mu-plugins").mkdir(exist_ok=True)
        (root / "wp-content/mu-plugins/test.php").write_text(PLUGIN)
        with listening(["php", "-S", f"127.0.0.1:{port}"], port, cwd=root):
            yield site
